#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <millrace/engine/context/adaptive_batch_size.hpp>
#include <millrace/engine/source/bad_record_handler.hpp>
#include <millrace/engine/source/input.hpp>
#include <millrace/engine/source/input_gap.hpp>
#include <millrace/engine/source/outlier_detector.hpp>
#include <millrace/engine/source/partition_check.hpp>
#include <millrace/engine/source/partition_queue.hpp>
#include <millrace/engine/source/source_decoder.hpp>
#include <millrace/engine/source/watermark_generator.hpp>

namespace millrace::detail {

/// A partition of a user's topic. It reads records, gives each its event time and the partition's watermark, and sends
/// them through the task's operators in small batches.
class SourceInput final : public Input {
 public:
  SourceInput(const TaskContext& context, const PlannedInput& planned, std::int32_t partition, const Outlet& outlet,
              const InputCheckpoint* resume);

  /// Returns a queue if the topic's partitions are to be read in turn, and otherwise null. The caller then makes as
  /// many inputs as the queue says, for the first partitions, and has each `join` it in that order.
  [[nodiscard]] static std::shared_ptr<PartitionQueue> queue_for(const PlannedInput& planned,
                                                                 const InputTopic::Traits& topic);
  void join(std::shared_ptr<PartitionQueue> queue);

  /// Throws `SourceHalted`.
  bool pull() override;
  void redrive(const DeadLetter& dead_letter) override;
  [[nodiscard]] Time watermark() const override {
    const Time own = watermarks_.current().get();
    return queue_ ? std::min(std::max(own, first_watermark_), queue_->watermark()) : own;
  }
  [[nodiscard]] InputCheckpoint checkpoint() const override;

  [[nodiscard]] WatermarkGenerator& watermarks() { return watermarks_; }
  [[nodiscard]] const WatermarkGenerator& watermarks() const { return watermarks_; }
  /// The latest event time that has raised the watermark.
  [[nodiscard]] Time event_time() const { return watermarks_.current().newest(); }
  /// The scheduler reads the partition with the lowest rank first. That keeps partitions in step, and few windows open.
  [[nodiscard]] std::int64_t rank() const {
    return planned_.time_based ? millis(std::max(watermarks_.current().front(), first_watermark_)) : pulled_;
  }

  [[nodiscard]] bool has_read() const { return pulled_ > 0; }
  /// Whether a replay has read all that it needs of the partition.
  [[nodiscard]] bool ended() const { return state_ == Batch::State::ended; }
  [[nodiscard]] bool is_file() const { return !traits_.is_log; }
  /// The fraction of the input that has been read, if its size is known.
  [[nodiscard]] std::optional<double> progress() const;

 private:
  [[nodiscard]] std::vector<std::int64_t> stored_watermarks() const override;

  // These are in source_input_gap.cpp.
  void open_gap(const InputCheckpoint* resume);
  bool measure_gap();
  void sample_for_gap(const RawRecord& raw);
  void close_gap();

  // These are in source_input_queue.cpp.
  Time first_watermark_of(std::int32_t partition);
  void open_file(std::int32_t partition);
  void take_next_partition();

  void read_ahead();
  void end_partition(bool past_range);
  std::size_t process_ready(std::span<const RawRecord> records);
  [[nodiscard]] bool is_ready(const RawRecord& raw) const;
  std::size_t process_all(std::span<const RawRecord> records, bool may_wait = false);
  void process_with_savepoint(std::span<const RawRecord> records);
  [[nodiscard]] std::size_t next_batch_size(std::span<const RawRecord> records, bool may_wait) const;
  void process_batch(std::span<const RawRecord> records, const RawRecord* readable_end);
  void add_to_batch(const RawRecord& raw, const Decoder::Decoded& decoded, BatchBuilder& batch);
  void handle_undecodable(const RawRecord& raw);
  void send(Records batch, std::span<const RawRecord> records);
  void finish_records(std::span<const RawRecord> records);
  void pass_over_unknown(const RawRecord& raw, const UnknownKind& unknown);
  void raise_watermark(const RawRecord& raw, Time time);

  const SourceNode& source_;
  SourceDecoder decoder_;
  WatermarkGenerator watermarks_;
  BadRecordHandler bad_records_;
  OutlierDetector outliers_{planned_, context_.counters};
  std::optional<PartitionCheck> partition_check_;
  AdaptiveBatchSize batch_size_;
  /// The rest of a batch whose first record is waiting for its schema.
  std::optional<Batch> held_;
  /// Set while the records before the starting offset have yet to be sampled.
  std::optional<InputGap> gap_;
  /// Null unless the input reads several partitions in turn.
  std::shared_ptr<PartitionQueue> queue_;
  /// The watermark with which the partition waited in the queue.
  Time first_watermark_ = time_before_all;
  /// The highest watermark at which one of the input's earlier partitions ended.
  Time ended_at_ = time_before_all;
  std::int64_t pulled_ = 0;
  std::vector<TaskListener*> listeners_ = context_.environment.record_listeners();
};

}  // namespace millrace::detail
