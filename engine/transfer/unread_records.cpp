#include <millrace/engine/transfer/unread_records.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/engine/shuffle/fragment_store.hpp>

namespace millrace::detail {

struct UnreadRecords::Codec {
  Codec(const Environment& environment, const PlannedInput& planned)
      : input(planned),
        node(std::get<RepartitionNode>(environment.plan.graph().nodes[planned.node].role)),
        partitions(environment.topics.input(planned.topic).traits().partitions),
        values(node.partials ? *node.partials : *node.value_objects),
        value(values) {
    if (!node.partials) key.emplace(*node.key_objects);
  }

  /// Decodes the item into `key` and `value`. Returns the value, which is null for a delete.
  void* decode(const FrameReader::Item& item) {
    if ((item.kind == FrameReader::Item::Kind::partial) != (node.partials != nullptr))
      throw Error(fmt::format("the unread records of '{}' were written for another kind of aggregate", input.topic));
    if (node.partials) {
      read_stored(values.layout(), item.value, value.get(), values.initial());
      return value.get();
    }
    read_ordered(node.key_objects->layout(), item.key, key->get());
    if (item.value.empty()) return nullptr;
    read_in_transit(values.layout(), item.value, value.get());
    return value.get();
  }

  /// `decoded` is what `decode` has returned for the item.
  std::string_view encode(const FrameReader::Item& item, const void* decoded) {
    return node.partials ? encoder.encode({item.key, item.span, decoded}, values.layout())
                         : encoder.encode(item.key, item.info, values.layout(), decoded);
  }

  const PlannedInput& input;
  const RepartitionNode& node;
  std::int32_t partitions;
  const ObjectType& values;
  std::optional<Scratch> key;
  Scratch value;
  FrameItemEncoder encoder;
};

UnreadRecords::UnreadRecords(const MoveContext& context)
    : context_(context), items_(context.environment.backends.open("unread.items")) {}

void UnreadRecords::redirect(const std::string& repartition, const StateLayout::Redirect& redirect, StoreMover& store) {
  redirections_[repartition] = {
      &redirect, [&store](std::string_view key, std::int32_t old_task) { return store.task_of(key, old_task); }};
}

const PlannedInput* UnreadRecords::input_named(std::string_view topic) const {
  for (const Subtopology& subtopology : context_.environment.plan.subtopologies()) {
    const auto found = std::ranges::find(subtopology.inputs, topic, &PlannedInput::topic);
    if (found != subtopology.inputs.end() && !found->source) return &*found;
  }
  return nullptr;
}

void UnreadRecords::add_task(SavedTask& task, std::int32_t partition, std::int32_t old_tasks) {
  const Environment& environment = context_.environment;
  CacheBudget budget{.limit = environment.settings.cache_bytes};
  TaskState state(*task.backend, budget);
  const std::string_view prefix = SavedApplication::frames_prefix;
  std::optional<Codec> codec;
  for (const auto cursor = task.backend->scan(prefix, prefix); cursor->valid(); cursor->next()) {
    wire::Reader key(cursor->key().substr(prefix.size()));
    const std::string topic(key.bytes());
    const std::int64_t offset = key.sortable();
    const InputCheckpoint* saved = task.checkpoint.find(topic, partition);
    const auto is_skipped = [&](std::optional<std::int64_t> item) {
      return saved != nullptr && std::ranges::count(saved->skips, Skip{offset, item}) > 0;
    };
    if (is_skipped(std::nullopt)) continue;
    const std::string old_topic = context_.saved.app_id + topic.substr(environment.plan.app_id().size());
    FragmentStore fragments(state, old_topic, partition);
    FrameReader frame(cursor->value());
    whole_from_[topic] = std::max(whole_from(topic), frame.header().whole_from);
    for (std::int64_t number = 0; const FrameReader::Item* read = frame.next(); ++number) {
      if (read->kind == FrameReader::Item::Kind::fragment) {
        fragments.add(*read);
        continue;
      }
      FrameReader::Item item = *read;
      const std::optional<std::string> joined = item.fragments > 0 ? fragments.take_value(item) : std::nullopt;
      if (is_skipped(number)) continue;
      if (item.fragments > 0 && !joined) {
        throw Error(fmt::format("a part of item {} at {} has been skipped. Skip the item too, and export again", number,
                                to_string(Origin{old_topic, partition, offset})));
      }
      if (joined) item.value = *joined;
      const PlannedInput* input = input_named(topic);
      if (input == nullptr) {
        throw Error(fmt::format(
            "records wait in topic '{}', and with the present numbers of partitions this program needs no such "
            "repartition. Pause the producers, let the old application read everything, and export again",
            old_topic));
      }
      if (!codec || &codec->input != input) codec.emplace(environment, *input);
      const std::int32_t old_partitions = saved != nullptr ? saved->partitions : old_tasks;
      add_item(*codec, item, codec->partitions == old_partitions ? std::optional(partition) : std::nullopt);
    }
  }
  if (added_.size() > 0) items_->write(std::exchange(added_, {}));
}

void UnreadRecords::add_item(Codec& codec, const FrameReader::Item& item, std::optional<std::int32_t> same_partition) {
  constexpr std::size_t most_buffered_bytes = std::size_t{1} << 20;
  void* const value = codec.decode(item);
  const void* const key = codec.key ? codec.key->get() : nullptr;
  std::optional<std::int32_t> partition;
  if (const auto found = redirections_.find(codec.node.name); found != redirections_.end())
    partition = (*found->second.redirect)(key, value, found->second.task_for);
  if (!partition) partition = same_partition;
  if (!partition)
    partition =
        partition_after(context_.environment.plan, codec.input, {item.info, key, value}, item.key, codec.partitions);

  std::string place;
  wire::append_bytes(codec.input.topic, place);
  wire::append_sortable(checked_partition(*partition, codec.partitions), place);
  wire::append_sortable(count_++, place);
  added_.add(place, codec.encode(item, value));
  if (added_.bytes() > most_buffered_bytes) items_->write(std::exchange(added_, {}));
}

Time UnreadRecords::whole_from(const std::string& topic) const {
  return whole_from_.contains(topic) ? whole_from_.at(topic) : time_before_all;
}

// The frames speak for no task, so they move no watermark.
void UnreadRecords::write_to(Topics& topics) {
  std::string header;
  FrameHeader{.watermark = time_before_all}.append_to(header);
  for (const auto cursor = items_->scan("", ""); cursor->valid();) {
    const std::string group(group_of(cursor->key()));
    wire::Reader place(group);
    Codec codec(context_.environment, *input_named(place.bytes()));
    const auto partition = static_cast<std::int32_t>(place.sortable());
    OutputTopic& output = topics.output(codec.input.topic);
    const std::size_t largest_item = output.traits().largest_record / 2;
    const std::size_t limit = std::min(context_.environment.settings.frame_bytes, largest_item);

    std::string items;
    const auto send = [&] { output.write({.value = header + std::exchange(items, {}), .partition = partition}); };
    const auto add = [&](std::string_view item) {
      if (!items.empty() && items.size() + item.size() > limit) send();
      items += item;
    };
    for (; cursor->valid() && cursor->key().starts_with(group); cursor->next()) {
      if (cursor->value().size() <= largest_item) {
        add(cursor->value());
        continue;
      }
      const std::string alone = header + std::string(cursor->value());
      FrameReader frame(alone);
      const FrameReader::Item& item = *frame.next();
      std::ignore = codec.encode(item, codec.decode(item));
      codec.encoder.split(0, largest_item, add);
    }
    send();
  }
}

}  // namespace millrace::detail
