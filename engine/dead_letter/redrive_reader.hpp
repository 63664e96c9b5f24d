#pragma once

#include <deque>
#include <memory>
#include <optional>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/dead_letter/dead_letter.hpp>
#include <millrace/engine/graph/packed_record.hpp>
#include <millrace/engine/graph/stored_value.hpp>
#include <millrace/state/store.hpp>

// Dead letters that are sent back, as their task meets them.
namespace millrace::detail {

/// Thrown for a letter whose record's schema is still being fetched. It is offered again.
class SchemaAwaited : public std::exception {};

/// A task's partition of its topic of resent letters. The offset is in the task's state.
class RedriveReader {
 public:
  /// If this entry of a task's state is the reader's progress, returns the offset of the next dead letter to read.
  [[nodiscard]] static std::optional<std::int64_t> offset_in(std::string_view store, char part,
                                                             const StoredValue& value);

  RedriveReader(const TaskContext& context, const Subtopology& subtopology);

  /// Whether it has moved on. It leaves out the letters from before a reset, whose records are read anew anyway.
  bool pull(Callback<const DeadLetter&> take);

 private:
  const TaskContext& context_;
  Store& progress_;
  std::string topic_id_;
  std::string state_id_;
  std::unique_ptr<Reader> reader_;
  /// One whose record awaits its schema.
  std::optional<Batch> held_;
};

/// The record in a letter from a source.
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

/// A resent letter cannot go on at its place. Nothing has changed.
class CannotRedrive : public Error {
 public:
  using Error::Error;
};

/// The record in a letter from further on, with `w` as its watermark. Throws `CannotRedrive`.
class RedrivenKeyedRecord : public KeyedRecord {
 public:
  RedrivenKeyedRecord(const ObjectType& keys, const ObjectType& values, const std::string& keyed, Time watermark);
};

/// What `pack_keyed` has written of such a letter's record. Throws `CannotRedrive`.
[[nodiscard]] const std::string& stored_in(const DeadLetter& dead_letter);

}  // namespace millrace::detail
