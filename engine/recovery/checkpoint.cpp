// Besides the entries of its stores, a task keeps two entries of its own:
//
//   "\0checkpoint"  the format version as one byte, then a Checkpoint in the stored format (codec/binary/stored.hpp)
//   "\0position"    the same for a DiskPosition
#include <millrace/engine/recovery/checkpoint.hpp>

#include <algorithm>
#include <limits>
#include <random>
#include <utility>

#include <fmt/format.h>

#include <millrace/codec/binary/stored.hpp>
#include <millrace/codec/reflect/type.hpp>
#include <millrace/engine/io/task_set.hpp>
#include <millrace/engine/recovery/signature_migration.hpp>

BOOST_HANA_ADAPT_STRUCT(millrace::detail::Skip, offset, item);
BOOST_HANA_ADAPT_STRUCT(millrace::detail::SharedWatermark, watermark, tasks);
BOOST_HANA_ADAPT_STRUCT(millrace::detail::RecordEpoch, offset, leader_epoch);
BOOST_HANA_ADAPT_STRUCT(millrace::detail::InputCheckpoint, topic, partition, partitions, offset, watermarks, topic_id,
                        upstream, first_partitions, skips, is_reference, latest_time, whole_from, follows_gap,
                        is_dormant, last_read, shared_watermarks);
BOOST_HANA_ADAPT_STRUCT(millrace::detail::StoreSignature, kind, keys, values, parameters);
BOOST_HANA_ADAPT_STRUCT(millrace::detail::StoreCheckpoint, name, signature, home, dropped, kinds, former, meanings,
                        whole_from, typed_signature);
BOOST_HANA_ADAPT_STRUCT(millrace::detail::OutputCheckpoint, name, watermark, whole_from);
BOOST_HANA_ADAPT_STRUCT(millrace::detail::Checkpoint, inputs, stores, key_evidence, generation, outputs);
BOOST_HANA_ADAPT_STRUCT(millrace::detail::DiskPosition, topic_id, offset, as_of, checkpoint_offset, ahead_of,
                        may_lack_deletes);

namespace millrace::detail {
namespace {

using namespace std::string_view_literals;
constexpr std::string_view position_key = "\0position"sv;

template <class T>
void put(std::string_view key, const T& object, Changes& changes) {
  std::string value(1, static_cast<char>(state_format));
  append_stored(type_of<T>(), &object, value);
  changes.add(key, value);
}

template <class T>
T parse(std::string_view value) {
  wire::Reader reader(value);
  check_format(reader.byte(), state_format, "the task's state");
  T object;
  read_stored(type_of<T>(), reader.rest(), &object);
  return object;
}

template <class T>
std::optional<T> get(std::string_view key, StateBackend& backend) {
  const std::optional<std::string> value = backend.get(key);
  return value ? std::optional(parse<T>(*value)) : std::nullopt;
}

// An input with up to this many watermarks stores them as a plain list.
constexpr std::size_t most_listed_watermarks = 16;

void share_watermarks(InputCheckpoint& input) {
  if (input.watermarks.size() <= most_listed_watermarks) return;
  std::map<std::int64_t, std::string> sets;
  for (std::size_t task = 0; const std::int64_t watermark : std::exchange(input.watermarks, {}))
    add_to_task_set(task++, sets[watermark]);
  for (auto& [watermark, tasks] : sets) input.shared_watermarks.push_back({watermark, std::move(tasks)});
}

// Turns a checkpoint as it is stored into its form in memory.
std::optional<Checkpoint> as_in_memory(std::optional<Checkpoint> checkpoint) {
  if (!checkpoint) return checkpoint;
  for (StoreCheckpoint& store : checkpoint->stores) {
    if (store.typed_signature.kind.empty()) store.typed_signature = signature_from_sentence(store.signature);
  }
  for (InputCheckpoint& input : checkpoint->inputs) {
    for (const SharedWatermark& shared : std::exchange(input.shared_watermarks, {})) {
      for (const std::int32_t task : tasks_in_set(shared.tasks)) {
        if (task >= std::ssize(input.watermarks)) input.watermarks.resize(task + 1, millis(time_before_all));
        input.watermarks[task] = shared.watermark;
      }
    }
  }
  return checkpoint;
}

}  // namespace

const InputCheckpoint* Checkpoint::find(std::string_view topic, std::int32_t partition) const {
  for (const InputCheckpoint& input : inputs) {
    if (input.topic == topic && input.partition == partition) return &input;
  }
  return nullptr;
}

void Checkpoint::add_to(Changes& changes) const {
  const auto has_many = [](const InputCheckpoint& input) { return input.watermarks.size() > most_listed_watermarks; };
  if (std::ranges::none_of(inputs, has_many)) return put(checkpoint_key, *this, changes);
  Checkpoint stored = *this;
  std::ranges::for_each(stored.inputs, share_watermarks);
  put(checkpoint_key, stored, changes);
}

std::optional<Checkpoint> Checkpoint::read(StateBackend& backend) {
  return as_in_memory(get<Checkpoint>(checkpoint_key, backend));
}

std::optional<Checkpoint> Checkpoint::from_entry(std::string_view key, std::string_view value) {
  return key == checkpoint_key ? as_in_memory(parse<Checkpoint>(value)) : std::nullopt;
}

std::int64_t new_generation() {
  std::random_device device;
  return std::uniform_int_distribution<std::int64_t>(1, std::numeric_limits<std::int64_t>::max())(device);
}

void DiskPosition::add_to(Changes& changes) const { put(position_key, *this, changes); }
std::optional<DiskPosition> DiskPosition::read(StateBackend& backend) {
  return get<DiskPosition>(position_key, backend);
}

void check_format(std::uint8_t found, std::uint8_t known, std::string_view where) {
  if (found >= 1 && found <= known) return;
  throw Error(fmt::format(
      "{} is in format {}, and this program knows format {}: a newer millrace or another program wrote it. Run the "
      "newer release, or choose another --app-id",
      where, found, known));
}

}  // namespace millrace::detail
