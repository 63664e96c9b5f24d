#include <millrace/connectors/kafka/kafka_changelogs.hpp>

#include <deque>
#include <set>
#include <thread>

#include <fmt/format.h>

#include <millrace/connectors/kafka/admin/topic_config.hpp>
#include <millrace/core/log.hpp>
#include <millrace/engine/recovery/compatibility.hpp>
#include <millrace/engine/recovery/replica.hpp>

namespace millrace::detail::kafka {
namespace {

constexpr int most_looks_for_changelog = 60;

KafkaSettings for_restores(KafkaSettings settings) {
  settings.fetch_limits = settings.restore_limits;
  return settings;
}

bool has_come(const auto& future) { return future.wait_for(Duration(0)) == std::future_status::ready; }

}  // namespace

struct KafkaChangelogs::RequestBatch {
  std::vector<OffsetRequest> tasks;
  /// Empty until the batch is sent, and then one for each task. A batch that has been sent takes no more tasks.
  std::vector<std::future<RestoreOffsets>> answers;
};

KafkaChangelogs::KafkaChangelogs(const KafkaSettings& settings, Admin& admin, const Plan& plan, Offsets starts,
                                 const std::shared_ptr<Wakeup>& wakeup)
    : admin_(admin),
      starts_(std::move(starts)),
      wakeup_(wakeup),
      consumer_(for_restores(settings), admin, Consumer::Until::stopped, wakeup),
      group_(settings, plan.app_id(), GroupOffsets::Kind::stable) {
  // The topics are described now, so that no later call has to wait.
  for (const Subtopology& subtopology : plan.subtopologies()) consumer_.topic(subtopology.changelog);
}

Changelogs::PendingOffsets KafkaChangelogs::restore_offsets(const Subtopology& subtopology, std::int32_t partition) {
  std::shared_ptr<RequestBatch> batch = last_batch_.lock();
  if (!batch || !batch->answers.empty()) last_batch_ = batch = std::make_shared<RequestBatch>();
  batch->tasks.push_back({&subtopology, partition});
  return [this, batch, index = batch->tasks.size() - 1] {
    if (batch->answers.empty()) send(batch);
    return has_come(batch->answers[index]) ? std::optional(batch->answers[index].get()) : std::nullopt;
  };
}

void KafkaChangelogs::send(const std::shared_ptr<RequestBatch>& batch) {
  threads_.remove_if([](const std::future<void>& thread) { return has_come(thread); });
  for (OffsetRequest& task : batch->tasks) batch->answers.push_back(task.answer.get_future());
  auto work = [this, tasks = std::move(batch->tasks), wanted = std::weak_ptr(batch)]() mutable {
    std::uint64_t failures = 0;
    for (std::deque<std::span<OffsetRequest>> parts{tasks}; !parts.empty() && !wanted.expired(); parts.pop_front()) {
      const std::span<OffsetRequest> part = parts.front();
      try {
        answer(part);
      } catch (const NoAnswer& no_answer) {
        // Split the batch in two and retry, so that one partition without a leader, or one open transaction, does not
        // hold up all the other tasks.
        if (part.size() > 1) parts.push_back(part.first(part.size() / 2));
        parts.push_back(part.subspan(part.size() / 2));
        if (!log::worth_repeating(++failures)) continue;
        log::warning(fmt::format("task {}{} waits for Kafka, or for its last owner's transaction to end: {}",
                                 task_name(*part.front().subtopology, part.front().partition),
                                 part.size() > 1 ? fmt::format(" or one of {} more", part.size() - 1) : "",
                                 no_answer.what()));
      }
    }
  };
  threads_.push_back(std::async(std::launch::async, std::move(work)));
}

// Gives each task its offsets or an error. Throws `NoAnswer` if the lookup should be retried.
void KafkaChangelogs::answer(std::span<OffsetRequest> tasks) {
  try {
    for (auto task = tasks.begin(); RestoreOffsets& restore_offsets : look_up_offsets(tasks))
      (task++)->answer.set_value(std::move(restore_offsets));
  } catch (const NoAnswer&) {
    throw;
  } catch (...) {
    for (OffsetRequest& task : tasks) task.answer.set_exception(std::current_exception());
  }
  wakeup_->notify();
}

std::vector<RestoreOffsets> KafkaChangelogs::look_up_offsets(std::span<const OffsetRequest> tasks) {
  std::set<TopicPartition> inputs;
  std::vector<TopicPartition> changelogs;
  for (const auto& [subtopology, partition, promise] : tasks) {
    for (const PlannedInput* input : subtopology->inputs_of(partition)) inputs.emplace(input->topic, partition);
    changelogs.emplace_back(subtopology->changelog, partition);
  }
  const Offsets committed = group_.get({inputs.begin(), inputs.end()}, Duration(5000));

  std::vector<TopicPartition> begins_wanted = changelogs;
  std::ranges::copy_if(inputs, std::back_inserter(begins_wanted), [&](const TopicPartition& input) {
    return !committed.contains(input) && !starts_.contains(input);
  });
  std::map<std::string, ChangelogExtent> topics;
  for (const auto& [topic, partition] : changelogs) {
    if (!topics.contains(topic)) topics.emplace(topic, describe_changelog(topic));
  }
  const Offsets begins = admin_.offsets(begins_wanted, Admin::End::first);
  const Offsets ends = admin_.offsets(changelogs, Admin::End::high);

  std::vector<RestoreOffsets> results;
  results.reserve(tasks.size());
  for (const auto& [subtopology, partition, promise] : tasks) {
    RestoreOffsets& restore_offsets =
        results.emplace_back(RestoreOffsets{.changelog = topics.at(subtopology->changelog)});
    restore_offsets.changelog.begin = begins.at({subtopology->changelog, partition});
    restore_offsets.changelog.end = ends.at({subtopology->changelog, partition});
    for (const PlannedInput* planned : subtopology->inputs_of(partition)) {
      const TopicPartition input{planned->topic, partition};
      restore_offsets.inputs.push_back(
          committed.contains(input)
              ? RestoreOffsets::Input{.group_offset = committed.at(input)}
              : RestoreOffsets::Input{.start = (starts_.contains(input) ? starts_ : begins).at(input)});
    }
  }
  return results;
}

// Returns the extent without its `begin` and `end`.
ChangelogExtent KafkaChangelogs::describe_changelog(const std::string& topic) {
  std::optional<TopicDescription> description;
  // A broker that has just started may not know the topic yet.
  for (int attempts = 1; !(description = admin_.describe(topic)); ++attempts) {
    if (attempts == most_looks_for_changelog) throw SystemFault(deleted_changelog(topic));
    std::this_thread::sleep_for(Duration(250));
  }
  return {.topic_id = description->has_own_id ? description->id : "",
          .tombstone_life = tombstone_life(admin_.config(topic))};
}

std::unique_ptr<Reader> KafkaChangelogs::read(const std::string& topic, std::int32_t partition, std::int64_t offset) {
  return consumer_.topic(topic).open({.partition = partition, .offset = offset});
}

}  // namespace millrace::detail::kafka
