// A savepoint is JSON Lines. The members `key` and `value` are bytes in base64. Its lines are, in this order:
//
//   header  `version`, which is 2, and `application`. A user may add `partitioner`
//   for each task:
//     task    `stage`, the sub-topology's name; `partition`; and `value`, its checkpoint as on disk, if it has one
//     source  `topic`, `partition`, `offset` and `topic_id`, for each user's topic in that checkpoint
//     entry   `store`, `key` and `value`. The key starts with the part. Both are as on disk (state/store.cpp)
//     frame   `topic`, `offset` and `value`, for each unread frame of a repartition topic (engine/shuffle/frame.cpp)
//   ledger  `key` and `value`, for each record of the effects' ledger
//   end     `lines`, the number of lines before it
//
// A long `value` is split. Lines of the kind `piece` hold its beginning, and the line after them holds the rest.
#include <millrace/engine/transfer/savepoint_export.hpp>

#include <millrace/codec/text/text.hpp>
#include <millrace/engine/transfer/offline_task.hpp>

namespace millrace::detail {
namespace {

constexpr std::size_t most_value_bytes_in_line = std::size_t{1} << 20;

std::string in_base64(std::string_view bytes) {
  std::string text;
  append_base64(bytes, text);
  return text;
}

// The parts of the store without a name are capital letters. The other keys that start with a zero byte describe the
// old changelog or the old disk.
bool is_entry_key(std::string_view key) {
  return key.size() >= 2 && (key.front() != '\0' || (key[1] >= 'A' && key[1] <= 'Z'));
}

}  // namespace

SavepointExport::SavepointExport(const Environment& environment, std::function<void(const std::string&)> write,
                                 std::function<void()> wait)
    : environment_(environment), write_(std::move(write)), wait_(std::move(wait)) {
  this->write(
      StateLineWriter("header").add("version", savepoint_version).add("application", environment.plan.app_id()));
}

void SavepointExport::write(const StateLineWriter& line) {
  ++lines_;
  write_(line.finish());
}

void SavepointExport::write_with_value(StateLineWriter line, std::string_view value) {
  for (; value.size() > most_value_bytes_in_line; value.remove_prefix(most_value_bytes_in_line))
    write(StateLineWriter("piece").add("value", in_base64(value.substr(0, most_value_bytes_in_line))));
  write(line.add("value", in_base64(value)));
}

void SavepointExport::add_task(const Subtopology& subtopology, std::int32_t partition, StateBackend& backend) {
  const Checkpoint saved = Checkpoint::read(backend).value_or(Checkpoint());
  require_same_stores(environment_.plan, subtopology, saved);
  write_with_value(StateLineWriter("task").add("stage", subtopology.name).add("partition", partition),
                   backend.get(checkpoint_key).value_or(""));
  for (const InputCheckpoint& input : saved.inputs) {
    if (!input.upstream.empty() || input.is_dormant) continue;
    write(StateLineWriter("source")
              .add("topic", input.topic)
              .add("partition", input.partition)
              .add("offset", input.offset)
              .add("topic_id", input.topic_id));
  }

  for (const auto cursor = backend.scan("", ""); cursor->valid(); cursor->next()) {
    if (!is_entry_key(cursor->key())) continue;
    const std::string_view store = TaskState::store_of(cursor->key());
    if (!store.empty() && std::ranges::count(subtopology.stores, store, &StoreDescription::name) == 0) continue;
    write_with_value(
        StateLineWriter("entry").add("store", store).add("key", in_base64(cursor->key().substr(store.size() + 1))),
        cursor->value());
    entries_ += store.empty() ? 0 : 1;
  }

  for (const PlannedInput* input : subtopology.inputs_of(partition)) {
    if (input->source) continue;
    const InputCheckpoint* position = saved.find(input->topic, partition);
    const ReadRequest request{.partition = partition,
                              .offset = position != nullptr ? std::optional(position->offset) : std::nullopt};
    read_to_end(environment_.topics.input(input->topic), request, wait_, [&](const RawRecord& frame) {
      write_with_value(StateLineWriter("frame").add("topic", input->topic).add("offset", frame.offset),
                       frame.value.value_or(""));
    });
  }
}

void SavepointExport::add_ledger() {
  read_to_end(environment_.topics.input(environment_.plan.ledger_topic()), {}, wait_, [&](const RawRecord& record) {
    write_with_value(StateLineWriter("ledger").add("key", in_base64(record.key.value_or(""))),
                     record.value.value_or(""));
  });
}

std::uint64_t SavepointExport::finish() {
  write(StateLineWriter("end").add("lines", lines_));
  return entries_;
}

}  // namespace millrace::detail
