#include <millrace/engine/transfer/saved_application.hpp>

#include <fmt/format.h>

#include <millrace/codec/reflect/bytes.hpp>

namespace millrace::detail {

void SavedApplication::add(std::string_view text) {
  const StateLine line(text);
  const std::string kind = line.find<std::string>("kind").value_or("");
  if (ended_) throw BadRecord("it comes after the end line");
  if ((lines_ == 0) != (kind == "header")) throw BadRecord("a state file begins with its one header");
  if (kind == "header") {
    add_header(line);
  } else if (kind == "piece") {
    line.allow_only({"value"});
    pieces_ = take_value(line);
  } else if (kind == "task") {
    add_task(line);
  } else if (kind == "source") {
    line.allow_only({"topic", "partition", "offset", "topic_id"});
    const SavedPosition position{line.get<std::int64_t>("offset"), line.find<std::string>("topic_id")};
    if (!positions.try_emplace({line.get<std::string>("topic"), line.get<std::int32_t>("partition")}, position).second)
      throw BadRecord("partition", "an earlier line has the same topic and partition");
  } else if (kind == "entry") {
    line.allow_only({"store", "key", "value"});
    const auto store = line.get<std::string>("store");
    const auto key = line.get<Bytes>("key");
    if (key.data.empty()) throw BadRecord("key", "it is empty");
    add_to_task(store + '\0' + key.data, line);
    entries += store.empty() ? 0 : 1;
  } else if (kind == "frame") {
    line.allow_only({"topic", "offset", "value"});
    std::string key(frames_prefix);
    wire::append_bytes(renamed(line.get<std::string>("topic")), key);
    wire::append_sortable(line.get<std::int64_t>("offset"), key);
    add_to_task(key, line);
  } else if (kind == "ledger") {
    line.allow_only({"key", "value"});
    ledger.emplace_back(line.get<Bytes>("key").data, take_value(line));
  } else if (kind == "end") {
    line.allow_only({"lines"});
    if (const auto expected = line.get<std::uint64_t>("lines"); expected != lines_)
      throw BadRecord(fmt::format("the export wrote {} lines before this one, and the file has {}", expected, lines_));
    write_changes();
    ended_ = true;
  } else {
    throw BadRecord("kind", "expected task, source, entry, frame, piece, ledger or end");
  }
  ++lines_;
}

void SavedApplication::add_header(const StateLine& line) {
  line.allow_only({"version", "application", "partitioner"});
  if (const auto version = line.get<std::int64_t>("version"); version != savepoint_version)
    throw BadRecord(unknown_file_version(version));
  app_id = line.get<std::string>("application");
  const auto name = line.find<std::string>("partitioner");
  if (!name) return;
  partitioner = partitioner_named(*name);
  if (partitioner == 0) throw BadRecord("partitioner", "expected murmur2, crc32 or fnv1a");
}

void SavedApplication::add_task(const StateLine& line) {
  line.allow_only({"stage", "partition", "value"});
  write_changes();
  std::vector<SavedTask>& tasks = stages[line.get<std::string>("stage")];
  const auto partition = line.get<std::int32_t>("partition");
  if (partition != std::ssize(tasks))
    throw BadRecord("partition", fmt::format("the stage's next task is {}", tasks.size()));
  SavedTask& task = tasks.emplace_back();
  if (const std::string value = take_value(line); !value.empty()) {
    try {
      task.checkpoint = Checkpoint::from_entry(checkpoint_key, value).value_or(Checkpoint());
    } catch (const Error& error) {
      throw BadRecord("value", error.what());
    }
  }
  std::erase_if(task.checkpoint.inputs, [](const InputCheckpoint& input) { return input.is_dormant; });
  std::erase_if(task.checkpoint.stores, [](const StoreCheckpoint& store) { return store.dropped; });
  for (InputCheckpoint& input : task.checkpoint.inputs) {
    if (input.partition != partition || input.partitions <= partition)
      throw BadRecord("value", "it is the checkpoint of another task");
    if (!input.upstream.empty()) input.topic = renamed(input.topic);
    inputs_[input.topic][partition] = input;
  }
  // The name cannot be that of a new task, which ends with a hyphen and its partition.
  task.backend = environment_.backends.open(fmt::format("saved.{}", tasks_++));
  backend_ = task.backend.get();
}

void SavedApplication::add_to_task(const std::string& key, const StateLine& line) {
  constexpr std::size_t most_buffered_bytes = std::size_t{1} << 20;
  if (backend_ == nullptr) throw BadRecord("it comes before the first task line");
  changes_.add(key, take_value(line));
  if (changes_.bytes() > most_buffered_bytes) write_changes();
}

void SavedApplication::write_changes() {
  if (changes_.size() > 0) backend_->write(std::exchange(changes_, {}));
}

std::string SavedApplication::take_value(const StateLine& line) {
  return std::exchange(pieces_, {}) + line.get<Bytes>("value").data;
}

std::string SavedApplication::renamed(const std::string& topic) const {
  if (!topic.starts_with(app_id + '-'))
    throw BadRecord(fmt::format("'{}' is no topic of the header's application, '{}'", topic, app_id));
  return environment_.plan.app_id() + topic.substr(app_id.size());
}

const InputCheckpoint* SavedApplication::input(const std::string& topic, std::int32_t partition) const {
  const auto found = inputs_.find(topic);
  return found != inputs_.end() && found->second.contains(partition) ? &found->second.at(partition) : nullptr;
}

std::vector<const InputCheckpoint*> SavedApplication::inputs(const std::string& topic) const {
  std::vector<const InputCheckpoint*> all;
  if (!inputs_.contains(topic)) return all;
  for (const auto& [partition, input] : inputs_.at(topic)) all.push_back(&input);
  return all;
}

std::int32_t SavedApplication::partitions_of(const std::string& topic) const {
  std::int32_t partitions = 0;
  for (const InputCheckpoint* input : inputs(topic)) partitions = std::max(partitions, input->partitions);
  return partitions;
}

}  // namespace millrace::detail
