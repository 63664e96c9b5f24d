#pragma once

#include <memory>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/graph/operator.hpp>
#include <millrace/engine/recovery/checkpoint.hpp>

namespace millrace::detail {

struct DeadLetter;

/// Returns the checkpoint of an input that has never been read, and is to start at `offset`.
[[nodiscard]] InputCheckpoint first_checkpoint(const Plan& plan, const PlannedInput& planned,
                                               const InputTopic::Traits& topic, std::int32_t partition,
                                               std::int64_t offset);

/// The value of the latest event time for an input that is known to have had no record. In contrast, `time_before_all`
/// means that nothing is known.
inline constexpr Time no_record_yet{-time_limit};

/// One partition that a task reads, with its offset and its watermark.
class Input {
 public:
  /// Opens the partition at the offset in `resume`, or at its start if `resume` is null. For a new task, `resume` has
  /// no watermarks.
  Input(const TaskContext& context, const PlannedInput& planned, std::int32_t partition, const Outlet& outlet,
        const InputCheckpoint* resume);
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  virtual ~Input() = default;

  /// Sends one batch through the task's operators. Returns whether the offset or the watermark moved.
  virtual bool pull() = 0;

  /// Processes a resent dead letter whose record failed at this input. The record gets the input's current watermark.
  virtual void redrive(const DeadLetter& dead_letter) = 0;

  [[nodiscard]] virtual Time watermark() const = 0;
  /// The event time from which the input lacks no record. It is known before the watermark first moves.
  [[nodiscard]] Time whole_from() const { return whole_from_; }
  /// The latest event time that has been read, in earlier runs too.
  [[nodiscard]] Time latest_time() const { return latest_time_; }
  [[nodiscard]] virtual InputCheckpoint checkpoint() const;

  /// Writes the input's topic, partition and offset to `thread_progress`.
  void update_thread_progress() const;

  [[nodiscard]] const PlannedInput& planned() const { return planned_; }
  [[nodiscard]] const InputTopic::Traits& traits() const { return traits_; }
  [[nodiscard]] std::int32_t partition() const { return partition_; }
  /// The offset of the next record to process.
  [[nodiscard]] std::int64_t position() const { return position_; }
  [[nodiscard]] bool behind() const { return state_ == Batch::State::behind; }
  [[nodiscard]] Reader& reader() const { return *reader_; }

 protected:
  [[nodiscard]] virtual std::vector<std::int64_t> stored_watermarks() const = 0;

  /// Opens the input's partition. The request needs only its `offset` and `last_read`.
  void open(ReadRequest request);

  [[nodiscard]] std::span<const Skip> skips() const { return skips_; }
  /// Whether the `skip` command has named this record. If so, the skip is logged.
  [[nodiscard]] bool skipped(std::int64_t offset, std::optional<std::int64_t> item = std::nullopt) const {
    return !skips_.empty() && find_skip(offset, item);
  }

  const TaskContext& context_;
  const PlannedInput& planned_;
  std::int32_t partition_;
  const Outlet& outlet_;
  InputTopic::Traits traits_;
  std::unique_ptr<Reader> reader_;
  std::int64_t position_ = 0;
  Batch::State state_ = Batch::State::behind;
  Time whole_from_ = time_before_all;
  Time latest_time_ = time_before_all;

 private:
  [[nodiscard]] bool find_skip(std::int64_t offset, std::optional<std::int64_t> item) const;

  std::int32_t first_partitions_ = 0;
  std::vector<Skip> skips_;
};

}  // namespace millrace::detail
