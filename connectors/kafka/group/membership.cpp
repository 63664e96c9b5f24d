#include <millrace/connectors/kafka/group/membership.hpp>

#include <algorithm>
#include <thread>

#include <fmt/format.h>

#include <millrace/engine/io/task_count.hpp>

namespace millrace::detail::kafka {
namespace {

// The members learn of a new generation at nearly the same moment, so a short wait is enough.
constexpr int most_waits_for_generation = 100;
constexpr Duration wait_for_generation{2};

std::int32_t generation_of(const GroupMetadata& metadata) {
  return rd_kafka_consumer_group_metadata_generation_id(metadata.get());
}

}  // namespace

std::vector<std::vector<std::size_t>> stages_by_member(std::span<const std::int32_t> tasks, int threads) {
  std::vector<std::vector<std::size_t>> members;
  for (std::size_t stage = 0; stage < tasks.size(); ++stage) {
    const auto has_room = [&](const std::vector<std::size_t>& stages) {
      std::int64_t total = tasks[stage];
      for (const std::size_t other : stages) total += tasks[other];
      const bool each_has_one_task = total == std::ssize(stages) + 1;
      return each_has_one_task || total <= threads;
    };
    const auto member = std::ranges::find_if(members, has_room);
    (member != members.end() ? *member : members.emplace_back()).push_back(stage);
  }
  return members;
}

Membership::Membership(const KafkaSettings& settings, const Plan& plan, Topics& topics, const Options& options,
                       const Wakeup& wakeup) {
  std::vector<std::int32_t> tasks;
  tasks.reserve(plan.subtopologies().size());
  for (const Subtopology& subtopology : plan.subtopologies()) tasks.push_back(count_tasks(topics, subtopology, true));
  for (std::vector<std::size_t>& stages : stages_by_member(tasks, options.threads)) {
    const std::string suffix = members_.empty() ? "" : fmt::format(".stage{}", members_.size() + 1);
    members_.push_back(std::make_unique<StageMember>(settings, plan, std::move(stages), options.instance_id + suffix,
                                                     options.session_timeout, wakeup));
  }
}

// Only the first member forces a rebalance, because one rebalance covers the subscriptions of all members.
void Membership::join() {
  for (const auto& member : members_) member->join(member == members_.front());
}

// A member that closes or leaves may have to wait for a rebalance, which in turn waits for the other members. So here
// and in `leave`, all members go at the same time.
Membership::~Membership() {
  std::vector<std::jthread> closing;
  closing.reserve(members_.size());
  for (std::unique_ptr<StageMember>& member : members_) closing.emplace_back([&member] { member.reset(); });
}

void Membership::leave() {
  changing_ = nullptr;
  std::vector<std::jthread> leaving;
  leaving.reserve(members_.size());
  for (const auto& member : members_) leaving.emplace_back(&StageMember::leave, member.get());
}

const Group::Change* Membership::pending() {
  for (auto member = members_.begin(); changing_ == nullptr && member != members_.end(); ++member) {
    const Change* change = (*member)->pending();
    if (change == nullptr) continue;
    changing_ = member->get();
    pending_ = *change;
    pending_.completes_assignment = std::ranges::all_of(members_, &StageMember::has_been_assigned);
  }
  return changing_ != nullptr ? &pending_ : nullptr;
}

void Membership::accept() { std::exchange(changing_, nullptr)->accept(); }

// A commit carries the metadata of only one member. A member that the group has evicted is in no later generation, so
// the broker's check of the earliest generation covers all members.
GroupMetadata Membership::group_metadata() const {
  for (int waits = 0;; ++waits) {
    std::vector<GroupMetadata> all;
    for (const auto& member : members_) {
      if (member->has_tasks()) all.push_back(member->group_metadata());
    }
    if (all.empty()) return members_.front()->group_metadata();
    const auto [earliest, latest] = std::ranges::minmax_element(all, {}, generation_of);
    if (generation_of(*earliest) == generation_of(*latest) || waits == most_waits_for_generation)
      return std::move(*earliest);
    std::this_thread::sleep_for(wait_for_generation);
  }
}

}  // namespace millrace::detail::kafka
