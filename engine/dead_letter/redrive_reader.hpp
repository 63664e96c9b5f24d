#pragma once

#include <deque>
#include <memory>
#include <optional>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/dead_letter/correction.hpp>
#include <millrace/engine/dead_letter/dead_letter.hpp>
#include <millrace/engine/graph/packed_record.hpp>
#include <millrace/engine/graph/stored_value.hpp>
#include <millrace/state/store.hpp>

// The task's side of resending dead letters. To redrive a dead letter is to process its record again.
namespace millrace::detail {

/// Thrown for a dead letter whose record's schema is still being fetched. The dead letter is offered again later.
class SchemaAwaited : public std::exception {};

/// Reads a task's partition of its topic of resent dead letters. The offset is kept in the task's state.
class RedriveReader {
 public:
  /// If this entry of a task's state is the reader's progress, returns the offset of the next dead letter to read.
  [[nodiscard]] static std::optional<std::int64_t> offset_in(std::string_view store, char part,
                                                             const StoredValue& value);

  RedriveReader(const TaskContext& context, const Subtopology& subtopology);

  /// Passes the next dead letter to `take`, or the next correction to `correct`, and returns whether the reader has
  /// moved on. It skips those from before a reset, because their records are read again anyway.
  bool pull(Callback<const DeadLetter&> take, Callback<const Correction&> correct);

 private:
  const TaskContext& context_;
  Store& progress_;
  std::string topic_id_;
  std::string state_id_;
  std::unique_ptr<Reader> reader_;
  /// A dead letter whose record is waiting for its schema.
  std::optional<Batch> held_;
};

/// Rebuilds the raw record of a dead letter that failed at its source.
class RedrivenRecord {
 public:
  explicit RedrivenRecord(const DeadLetter& dead_letter);
  RedrivenRecord(const RedrivenRecord&) = delete;
  RedrivenRecord& operator=(const RedrivenRecord&) = delete;

  [[nodiscard]] const RawRecord& raw() const { return raw_; }

 private:
  std::optional<std::string_view> keep(const Json& bytes);

  std::deque<std::string> texts_;
  std::vector<Header> headers_;
  RawRecord raw_;
};

/// A resent dead letter cannot re-enter the topology at its place. No state has been changed.
class CannotRedrive : public Error {
 public:
  using Error::Error;
};

/// Rebuilds the record of a dead letter that failed beyond its source, and gives it a new watermark. Throws
/// `CannotRedrive` if the record does not fit the types.
class RedrivenKeyedRecord : public KeyedRecord {
 public:
  RedrivenKeyedRecord(const ObjectType& keys, const ObjectType& values, const std::string& keyed, Time watermark);
};

/// Returns the record of such a dead letter as `pack_keyed` wrote it. Throws `CannotRedrive` if that form is missing.
[[nodiscard]] const std::string& stored_in(const DeadLetter& dead_letter);

}  // namespace millrace::detail
