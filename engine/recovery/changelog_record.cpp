// A changelog record goes to its task's partition and carries no event time. It is
//
//   key    the key on disk (state/task_state.hpp)
//   value  the version byte 1, then the value on disk (state/store.cpp); or null for a deleted key
//
// The version is not in the key, so that compaction removes an old record when one of a later format replaces it.
//
// A value that is too large for one record is written as fragments, followed by a record that counts them:
//
//   key    "\0fragment", the key on disk, and the fragment's number, sortable
//   value  the version byte 2, then a piece of the value on disk
//
//   key    the key on disk
//   value  the version byte 2, then the number of fragments as a varint
//
// The disk holds the joined value. It also has each fragment's key with an empty value, so that the task's next owner
// knows which fragments to delete when the value shrinks.
//
// A producer's marker is no entry of a store:
//
//   key    "\0producer", then a random number, sortable
//   value  the version byte 1
#include <millrace/engine/recovery/changelog_record.hpp>

#include <utility>

#include <fmt/format.h>

#include <millrace/engine/context/rethrow.hpp>
#include <millrace/state/task_state.hpp>

namespace millrace::detail {
namespace {

constexpr char whole_value = 1;
constexpr char split_value = 2;
constexpr std::string_view fragment_prefix{"\0fragment", 9};
constexpr std::string_view producer_prefix{"\0producer", 9};

std::string fragment_key(std::string_view key, std::int64_t number) {
  std::string made = std::string(fragment_prefix).append(key);
  wire::append_sortable(number, made);
  return made;
}

std::pair<std::string_view, std::int64_t> key_and_number_in(std::string_view fragment) {
  const std::string_view without_number = group_of(fragment);
  return {without_number.substr(fragment_prefix.size()), wire::get_sortable(fragment, without_number.size())};
}

}  // namespace

ChangelogWriter::ChangelogWriter(StateBackend& backend) {
  for (const auto cursor = backend.scan(fragment_prefix, fragment_prefix); cursor->valid(); cursor->next()) {
    const auto [key, number] = key_and_number_in(cursor->key());
    fragments_[std::string(key)] = number + 1;
  }
}

Changes ChangelogWriter::append(const Changes& changes, OutputTopic& changelog, std::int32_t partition) {
  const std::size_t largest = changelog.traits().largest_record;
  Changes for_backend;
  std::string versioned;
  const auto write = [&](std::string_view key, char version, std::optional<std::string_view> value) {
    if (value) value = versioned.assign(1, version).append(*value);
    changelog.write({.key = key, .value = value, .partition = partition});
  };

  const auto write_change = [&](std::string_view key, std::optional<std::string_view> value) {
    // A checkpoint is never split, because it is also read by itself. If the key leaves no room for a fragment, the
    // record is written whole, and the topic refuses it with a clear error.
    const std::size_t overhead = fragment_prefix.size() + key.size() + wire::sortable_size + 1;
    const bool splits =
        value && key.size() + 1 + value->size() > largest && key != checkpoint_key && overhead < largest;
    const auto known = fragments_.find(key);
    const std::int64_t before = known != fragments_.end() ? known->second : 0;
    if (!splits && before == 0) return write(key, whole_value, value);

    const std::size_t piece = splits ? largest - overhead : 0;
    const auto count = static_cast<std::int64_t>(splits ? (value->size() + piece - 1) / piece : 0);
    for (std::int64_t number = count; number < before; ++number) {
      write(fragment_key(key, number), split_value, std::nullopt);
      for_backend.add(fragment_key(key, number), std::nullopt);
    }
    if (!splits) {
      fragments_.erase(known);
      return write(key, whole_value, value);
    }
    for (std::int64_t number = 0; number < count; ++number) {
      write(fragment_key(key, number), split_value, value->substr(number * piece, piece));
      if (number >= before) for_backend.add(fragment_key(key, number), "");
    }
    fragments_[std::string(key)] = count;
    std::string counted;
    wire::append_varint(count, counted);
    write(key, split_value, counted);
  };

  changes.for_each([&](std::string_view key, std::optional<std::string_view> value) {
    try {
      write_change(key, value);
    } catch (...) {
      rethrow_about(fmt::format("store '{}'", TaskState::store_of(key)));
    }
  });
  return for_backend;
}

// Compaction may remove fragments while they are being read, but only if a later record replaces their value. Until
// that record is read, the value is empty, which no store accepts.
std::optional<std::string_view> ChangelogDecoder::take(const RawRecord& record) {
  const std::int64_t had = std::exchange(fragments_, 0);
  if (!record.value) return std::nullopt;
  const std::string_view bytes = record.value->substr(1);
  if (record.value->front() == whole_value) return bytes;
  if (!is_fragment_key(*record.key)) {
    const bool is_complete = *record.key == key_ && std::cmp_equal(wire::Reader(bytes).varint(), had);
    return is_complete ? std::string_view(value_) : "";
  }
  const auto [key, number] = key_and_number_in(*record.key);
  if (number == 0) {
    key_ = key;
    value_ = std::string();
    first_offset_ = record.offset;
  }
  if (key == key_ && (number == 0 || number == had)) {
    value_ += bytes;
    fragments_ = number + 1;
  }
  return "";
}

void write_producer_marker(OutputTopic& changelog, std::int32_t partition) {
  std::string key(producer_prefix);
  wire::append_sortable(new_generation(), key);
  changelog.write({.key = key, .value = std::string_view(&whole_value, 1), .partition = partition});
}

bool is_producer_marker(std::string_view key) { return key.starts_with(producer_prefix); }

bool is_fragment_key(std::string_view key) {
  return key.starts_with(fragment_prefix) && key.size() >= fragment_prefix.size() + wire::sortable_size;
}

bool is_changelog_record(const RawRecord& record) {
  return record.key && record.key->find('\0') != std::string_view::npos &&
         (!record.value || record.value->starts_with(whole_value) || record.value->starts_with(split_value));
}

void refuse_changelog_record(const RawRecord& record, std::string_view where) {
  if (record.value) check_format(record.value->empty() ? 0 : record.value->front(), split_value, where);
  throw Error(fmt::format("{} was written by another program. Choose another --app-id", where));
}

std::optional<Checkpoint> checkpoint_in(const RawRecord& record) {
  if (!record.value || record.key != checkpoint_key || record.value->empty()) return std::nullopt;
  check_format(static_cast<std::uint8_t>(record.value->front()), whole_value, "a checkpoint in the changelog");
  return Checkpoint::from_entry(*record.key, record.value->substr(1));
}

}  // namespace millrace::detail
