#pragma once

#include <array>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include <millrace/core/record_info.hpp>
#include <millrace/core/thread_progress.hpp>

namespace millrace::detail {

/// A record on its way from one operator to the next. It points to typed objects that are valid only during the call.
/// The DSL has checked their types, so operators need not be templates.
struct Record {
  const RecordInfo& info;
  const void* key;
  /// Null for a table's delete.
  const void* value;

  [[nodiscard]] Time effective_time() const { return info.time < info.watermark ? info.watermark : info.time; }

  template <class K>
  [[nodiscard]] const K& key_as() const {
    return *static_cast<const K*>(key);
  }
  template <class V>
  [[nodiscard]] const V& value_as() const {
    return *static_cast<const V*>(value);
  }
};

/// A batch: some of the records of one source partition, in the order of their offsets.
using Records = std::span<const Record>;

/// A batch is small, so that its objects stay in the processor's nearest cache.
inline constexpr std::size_t max_batch_size = 32;

/// Calls `work` for each record of a batch. If that throws or crashes, the error names the record that it was given.
template <class Work>
[[gnu::always_inline]] inline void for_each_record(Records records, const Work& work) {
  for (const Record& record : records) {
    thread_progress.offset.set(record.info.origin.offset);
    work(record);
  }
}

/// Calls `prepare`, which works through a batch, and then `finish`, which goes on with the records that are prepared.
/// If `prepare` throws, `finish` is still called first. So the earliest record that fails is the one that is reported,
/// just as if each record had gone all the way on its own.
template <class Prepare, class Finish>
void in_two_passes(const Prepare& prepare, const Finish& finish) {
  try {
    prepare();
  } catch (...) {
    const std::int64_t failed = thread_progress.offset.get();
    finish();
    thread_progress.offset.set(failed);
    throw;
  }
  finish();
}

/// Collects up to `max_batch_size` records. Making one costs nothing, because it leaves its memory uninitialized.
class BatchBuilder {
 public:
  /// The record's `info` must outlive the batch.
  void add(const Record& record) {
    assert(size_ < max_batch_size);
    std::construct_at(records() + size_++, record);
  }

  /// Adds a record with the `RecordInfo` that `make_info` returns, and keeps that in the builder.
  template <class MakeInfo>
  void add(const MakeInfo& make_info, const void* key, const void* value) {
    add({*new (infos_.data() + size_ * sizeof(RecordInfo)) RecordInfo(make_info()), key, value});
  }

  [[nodiscard]] std::size_t size() const { return size_; }

  /// Empties the builder, and returns its records. They stay valid until the next `add`.
  [[nodiscard]] Records take() { return {records(), std::exchange(size_, 0)}; }

 private:
  Record* records() { return reinterpret_cast<Record*>(records_.data()); }

  alignas(Record) std::array<std::byte, max_batch_size * sizeof(Record)> records_;
  alignas(RecordInfo) std::array<std::byte, max_batch_size * sizeof(RecordInfo)> infos_;
  std::size_t size_ = 0;
};

}  // namespace millrace::detail
