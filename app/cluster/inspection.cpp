#include <millrace/app/cluster/inspection.hpp>

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/connectors/kafka/kafka_log.hpp>
#include <millrace/engine/recovery/compatibility.hpp>

namespace millrace::detail {

using kafka::Admin;
using kafka::GroupOffsets;
using kafka::TopicPartition;

Inspection::Inspection(const Plan& plan, const Settings& settings, Admin& admin)
    : plan_(plan), settings_(settings), admin_(admin) {
  std::vector<TopicPartition> inputs;
  for (const Subtopology& subtopology : plan.subtopologies()) {
    for (const PlannedInput& input : subtopology.inputs) {
      std::ranges::move(partitions_of(input.topic), std::back_inserter(inputs));
    }
  }
  GroupOffsets group(settings.kafka, plan.app_id(), GroupOffsets::Kind::present);
  group_offsets_ = group.get(inputs);
  members_ = admin.members(plan.app_id());
  refuse_foreign_members();

  std::vector<TopicPartition> changelogs;
  for (const Subtopology& subtopology : plan.subtopologies()) {
    std::ranges::move(partitions_of(subtopology.changelog), std::back_inserter(changelogs));
  }
  // The group may have offsets for sources that only earlier versions of the program read. Those have changelogs too.
  for (const std::string& topic : inputs.empty() ? std::set<std::string>() : group.topics()) {
    if (std::ranges::count(inputs, topic, &TopicPartition::first) > 0) continue;
    std::ranges::move(partitions_of(plan.changelog_topic(topic)), std::back_inserter(changelogs));
  }
  checkpoints_ = kafka::last_checkpoints(settings.kafka, admin, changelogs);
  for (const Subtopology& subtopology : plan.subtopologies()) {
    refuse_shared_changelog(subtopology);
    for (const PlannedInput& input : subtopology.inputs) {
      read_former_changelog(subtopology, input);
      if (former_reader(subtopology, input) == nullptr) refuse_foreign_input(subtopology, input);
    }
  }
}

bool Inspection::has_read(const Subtopology& subtopology, const PlannedInput& input) const {
  return std::ranges::any_of(checkpoints_, [&](const auto& each) {
    return each.first.first == subtopology.changelog && each.second.find(input.topic, each.first.second) != nullptr;
  });
}

// An input that is new to its sub-topology may once have been the first input of another sub-topology. That
// sub-topology was named after the input, so its changelog can be found by name.
void Inspection::read_former_changelog(const Subtopology& subtopology, const PlannedInput& input) {
  if (&input == &subtopology.inputs.front() || has_read(subtopology, input)) return;
  const std::string name = input.source ? input.topic : input.topic.substr(plan_.app_id().size() + 1);
  const std::vector<TopicPartition> partitions = partitions_of(plan_.changelog_topic(name));
  if (partitions.empty()) return;
  for (auto& [changelog, checkpoint] : kafka::last_checkpoints(settings_.kafka, admin_, partitions)) {
    if (checkpoint.inputs.at(0).topic == input.topic) checkpoints_[changelog] = std::move(checkpoint);
  }
}

const Checkpoint* Inspection::former_reader(const Subtopology& subtopology, const PlannedInput& input) const {
  if (has_read(subtopology, input)) return nullptr;
  for (const auto& [changelog, checkpoint] : checkpoints_) {
    if (checkpoint.find(input.topic, changelog.second) != nullptr) return &checkpoint;
  }
  return nullptr;
}

// Names can collide: application `a` with the source `b-c` has the same changelog as application `a-b` with the source
// `c`.
void Inspection::refuse_shared_changelog(const Subtopology& subtopology) const {
  for (const auto& [changelog, checkpoint] : checkpoints_) {
    const std::string& topic = checkpoint.inputs.at(0).topic;
    if (changelog.first != subtopology.changelog || topic == subtopology.inputs.front().topic) continue;
    throw Error(
        fmt::format("topic '{}' is the changelog of another application, which reads '{}'. Choose another --app-id",
                    changelog.first, topic));
  }
}

std::vector<TopicPartition> Inspection::partitions_of(const std::string& topic) const {
  return partitions_in(admin_, topic);
}

std::vector<TopicPartition> partitions_in(Admin& admin, const std::string& topic) {
  std::vector<TopicPartition> partitions(admin.describe(topic).value_or(kafka::TopicDescription()).partitions);
  for (std::int32_t number = 0; TopicPartition& partition : partitions) partition = {topic, number++};
  return partitions;
}

void Inspection::refuse_foreign_members() const {
  for (const kafka::GroupMember& member : members_) {
    if (member.instance_id.starts_with(kafka::member_prefix)) continue;
    throw Error(
        fmt::format("consumer group '{0}' is another program's: client '{1}' at {2} is in it. Choose another --app-id; "
                    "to take over where that program stops, add --start-from group:{0}",
                    plan_.app_id(), member.client_id, member.host));
  }
}

// A worker creates every changelog before it commits or writes anything. So offsets or repartitioned records without a
// changelog belong to another program, or the changelog was deleted. The changelog is looked up last, because a worker
// may be starting right now.
void Inspection::refuse_foreign_input(const Subtopology& subtopology, const PlannedInput& input) const {
  const bool has_offsets =
      std::ranges::any_of(group_offsets_, [&](const auto& each) { return each.first.first == input.topic; });
  const bool written =
      !input.source && std::ranges::any_of(admin_.offsets(partitions_of(input.topic), Admin::End::high),
                                           [](const auto& each) { return each.second > 0; });
  if ((!has_offsets && !written) || admin_.describe(subtopology.changelog)) return;
  if (written) {
    throw Error(fmt::format(
        "topic '{}' has been written to, but there is no topic '{}': if it is another engine's, choose another "
        "--app-id. Otherwise {}",
        input.topic, subtopology.changelog, deleted_changelog(subtopology.changelog)));
  }
  throw Error(fmt::format(
      "consumer group '{0}' has offsets for topic '{1}', but there is no topic '{2}'. If the group is another "
      "program's, "
      "choose another --app-id; to take over from that program with empty state, add --start-from group:{0}. "
      "Otherwise {3}",
      plan_.app_id(), input.topic, subtopology.changelog, deleted_changelog(subtopology.changelog)));
}

void Inspection::require_exists() const {
  const auto exists = [&](const Subtopology& subtopology) {
    return admin_.describe(subtopology.changelog).has_value();
  };
  if (!checkpoints_.empty() || std::ranges::any_of(plan_.subtopologies(), exists)) return;
  throw Error(fmt::format("there is no application '{}' that this program has run; check --app-id and --brokers",
                          plan_.app_id()));
}

std::optional<std::string> Inspection::other_program() const {
  std::set<std::string> names;
  for (const auto& [changelog, checkpoint] : checkpoints_) {
    for (const StoreCheckpoint& store : checkpoint.stores) {
      if (!store.dropped) names.insert(store.name);
    }
  }
  for (const Subtopology& subtopology : plan_.subtopologies()) {
    for (const StoreDescription& store : subtopology.stores) {
      if (names.contains(store.name)) return std::nullopt;
    }
  }
  if (names.empty()) return std::nullopt;
  return fmt::format("this program has none of the stores of '{}' ({}), which may be another program's; check --app-id",
                     plan_.app_id(), fmt::join(names, ", "));
}

void Inspection::check_compatible() const {
  for (const Subtopology& subtopology : plan_.subtopologies()) {
    for (const PlannedInput& input : subtopology.inputs) {
      if (const Checkpoint* former = former_reader(subtopology, input))
        throw Error(moved_input(input.topic, former->inputs.at(0).topic, subtopology));
    }
  }
  for (const auto& [changelog, checkpoint] : checkpoints_) check_stores(plan_, checkpoint);
  for (const Subtopology& subtopology : plan_.subtopologies()) {
    std::map<std::string, InputTopic::Traits> inputs;
    for (const PlannedInput& input : subtopology.inputs) {
      const kafka::TopicDescription found = admin_.describe(input.topic).value_or(kafka::TopicDescription());
      inputs[input.topic] = {.partitions = found.partitions, .id = found.id};
    }
    for (const auto& [changelog, checkpoint] : checkpoints_) {
      if (changelog.first == subtopology.changelog) detail::check_compatible(plan_, subtopology, inputs, checkpoint);
    }
  }
}

const InputCheckpoint* Inspection::saved(const Subtopology& subtopology, const TopicPartition& input) const {
  const auto found = checkpoints_.find({subtopology.changelog, input.second});
  return found == checkpoints_.end() ? nullptr : found->second.find(input.first, input.second);
}

void Inspection::check_group_offsets() const {
  for (const Subtopology& subtopology : plan_.subtopologies()) {
    for (const PlannedInput& input : subtopology.inputs) {
      for (const auto& [partition, offset] : group_offsets_) {
        if (partition.first == input.topic)
          check_group_offset(plan_, input.topic, partition.second, offset, saved(subtopology, partition));
      }
    }
  }
}

void Inspection::require_record_of_effects() const {
  if (!plan_.uses_ledger()) return;
  for (const auto& [input, offset] : group_offsets_) {
    const auto reaches_it = [&](const auto& each) {
      const InputCheckpoint* known = each.second.find(input.first, input.second);
      return known != nullptr && known->offset >= offset;
    };
    if (std::ranges::any_of(checkpoints_, reaches_it)) continue;
    throw Error(
        fmt::format("consumer group '{}' is at offset {} of topic '{}' partition {}, which is beyond the state in its "
                    "changelog. So it is unknown which input has had its effects, and effects could run twice. Run the "
                    "program under a new --app-id, with --effects-from now to run no effects for the existing input, "
                    "or with --effects-from beginning to run them all",
                    plan_.app_id(), offset, input.first, input.second));
  }
}

void Inspection::check_offsets() const {
  check_group_offsets();
  for (const Subtopology& subtopology : plan_.subtopologies()) {
    for (const PlannedInput& input : subtopology.inputs) {
      for (const auto& [partition, first] : admin_.offsets(partitions_of(input.topic), Admin::End::first)) {
        const InputCheckpoint* known = saved(subtopology, partition);
        if (known == nullptr || known->offset >= first) continue;
        throw OffsetsLost(fmt::format("retention has removed offsets {} to {} of topic '{}' partition {} unread",
                                      known->offset, first - 1, input.topic, partition.second));
      }
    }
  }
}

kafka::Offsets Inspection::starts(const StartFrom& from) const {
  std::vector<TopicPartition> fresh;
  for (const Subtopology& subtopology : plan_.subtopologies()) {
    for (const PlannedInput& input : subtopology.inputs) {
      if (!input.source || input.source->kind != SourceNode::Kind::stream || from.kind == StartFrom::Kind::earliest)
        continue;
      // --start-from does not apply to partitions that were added after the application's first commit. All their
      // records are new to the application.
      std::vector<TopicPartition> partitions = partitions_of(input.topic);
      std::size_t at_first = partitions.size();
      for (const TopicPartition& partition : partitions) {
        const InputCheckpoint* known = saved(subtopology, partition);
        if (known != nullptr) at_first = std::min<std::size_t>(at_first, known->first_partitions);
      }
      partitions.resize(at_first);
      std::ranges::copy_if(partitions, std::back_inserter(fresh),
                           [&](const TopicPartition& each) { return saved(subtopology, each) == nullptr; });
    }
  }
  if (fresh.empty() || from.kind == StartFrom::Kind::latest) return admin_.offsets(fresh, Admin::End::stable);
  if (from.kind == StartFrom::Kind::time) return admin_.offsets_at(fresh, from.time);
  kafka::Offsets offsets = GroupOffsets(settings_.kafka, from.group, GroupOffsets::Kind::stable).get(fresh);
  if (offsets.empty() && checkpoints_.empty()) {
    throw Error(fmt::format("--start-from: consumer group '{}' has no offsets for topic '{}'", from.group,
                            fresh.front().first));
  }
  return offsets;
}

}  // namespace millrace::detail
