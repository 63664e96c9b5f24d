#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <millrace/engine/io/topics.hpp>
#include <millrace/engine/recovery/checkpoint.hpp>

// Turns a task's changes into changelog records, and back.
namespace millrace::detail {

/// Writes the changes of one task. A value that does not fit one record is split into fragments.
class ChangelogWriter {
 public:
  /// For a changelog that holds no fragments.
  ChangelogWriter() = default;
  /// The backend must hold everything that the changelog does.
  explicit ChangelogWriter(StateBackend& backend);

  /// Writes the changes into the open transaction. If that transaction is lost, this object must be replaced. Returns
  /// further changes that the backend needs, which say what fragments the changelog has.
  Changes append(const Changes& changes, OutputTopic& changelog, std::int32_t partition);

 private:
  /// The number of fragments in the changelog, for each key that has any.
  std::map<std::string, std::int64_t, std::less<>> fragments_;
};

/// Reads the records of one task, in order, and joins the fragments of values.
class ChangelogDecoder {
 public:
  /// Returns the value that the backend must hold under the record's key, or nothing for a delete. The value is valid
  /// until the next call. The record must pass `is_changelog_record`.
  [[nodiscard]] std::optional<std::string_view> take(const RawRecord& record);

  /// If some fragments of a value have been read and its end has not, returns the offset of the first.
  [[nodiscard]] std::optional<std::int64_t> unfinished_from() const {
    return fragments_ > 0 ? std::optional(first_offset_) : std::nullopt;
  }

 private:
  std::string key_;
  std::string value_;
  std::int64_t fragments_ = 0;
  std::int64_t first_offset_ = 0;
};

/// Writes a record that compaction never removes. Each producer writes one before its first commit, so that the
/// changelog shows the ids of all the application's producers, by which its records in other topics are recognized.
void write_producer_marker(OutputTopic& changelog, std::int32_t partition);
[[nodiscard]] bool is_producer_marker(std::string_view key);

/// Whether this is the key of a fragment, and not of an entry.
[[nodiscard]] bool is_fragment_key(std::string_view key);

/// Returns false for a record that this release cannot have written to a changelog.
[[nodiscard]] bool is_changelog_record(const RawRecord& record);
/// Throws the `Error` for such a record. `where` says where it is.
[[noreturn]] void refuse_changelog_record(const RawRecord& record, std::string_view where);

/// Returns the checkpoint in a changelog record, if the record holds one.
[[nodiscard]] std::optional<Checkpoint> checkpoint_in(const RawRecord& record);

}  // namespace millrace::detail
