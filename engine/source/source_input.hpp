#pragma once

#include <millrace/engine/context/adaptive_batch_size.hpp>
#include <millrace/engine/context/rethrow.hpp>
#include <millrace/engine/source/input.hpp>
#include <millrace/engine/source/input_gap.hpp>
#include <millrace/engine/source/outlier_detector.hpp>
#include <millrace/engine/source/partition_check.hpp>
#include <millrace/engine/source/read_ahead.hpp>
#include <millrace/engine/source/source_watermark.hpp>

namespace millrace::detail {

struct Arrivals;

/// A bad record has stopped its source. All before it has been processed and can be committed.
class SourceHalted : public RecordFailed {
 public:
  using RecordFailed::RecordFailed;
};

/// A partition of a user's topic. It decodes records, gives them their time and `w`, and keeps the watermark.
class SourceInput final : public Input {
 public:
  SourceInput(const TaskContext& context, const PlannedInput& planned, std::int32_t partition, const Outlet& outlet,
              const InputCheckpoint* resume);

  /// Throws `SourceHalted`.
  bool pull() override;
  void redrive(const DeadLetter& dead_letter) override;
  [[nodiscard]] Time watermark() const override { return watermark_.get(); }
  [[nodiscard]] InputCheckpoint checkpoint() const override;

  [[nodiscard]] const SourceWatermark& watermark_parts() const { return watermark_; }
  /// The latest event time that has raised the watermark.
  [[nodiscard]] Time event_time() const { return watermark_.newest(); }
  /// Whether one of its last records was dated so far past its Kafka timestamp that results wait for that.
  [[nodiscard]] bool capped_lately() const { return last_capped_ >= 0 && position_ - last_capped_ <= 100; }

  /// Reading the lowest first keeps partitions in step, and so keeps few windows open.
  [[nodiscard]] std::int64_t rank() const { return planned_.time_based ? millis(watermark_.front()) : pulled_; }

  /// Whether it is a table that is to be read to its end before the streams that wait for it.
  [[nodiscard]] bool loading() const;

  /// When it last gave a record, or was opened.
  [[nodiscard]] Time last_record_at() const { return last_record_at_; }
  [[nodiscard]] bool has_read() const { return pulled_ > 0; }

  /// For how long the broker has confirmed that it has had no record, up to the wall time of that answer.
  struct Silence {
    Time confirmed_at;
    Duration length{};
  };
  [[nodiscard]] std::optional<Silence> confirmed_silence() const;

  /// Whether it has been quiet for its `idle_timeout`. That is found out only at the end of a replay, or if other
  /// partitions follow this one.
  [[nodiscard]] bool is_quiet() const { return is_quiet_; }

  /// Whether a replay has read all that it needs of the partition.
  [[nodiscard]] bool ended() const { return state_ == Batch::State::ended; }
  [[nodiscard]] bool is_file() const { return !traits_.is_log; }
  /// For a partition that has ended.
  void raise_to(Time watermark) { watermark_.raise_to(watermark); }

 private:
  [[nodiscard]] std::vector<std::int64_t> watermarks() const override;
  void open_gap(const InputCheckpoint* resume);
  bool measure_gap();
  void sample_for_gap(const RawRecord& raw);
  void close_gap();
  std::size_t process_ready(std::span<const RawRecord> records);
  [[nodiscard]] bool is_ready(const RawRecord& raw) const;
  std::size_t process_all(std::span<const RawRecord> records, bool may_wait = false);
  void process_with_savepoint(std::span<const RawRecord> records);
  void process(const RawRecord& raw);
  void pass_over_unknown(const RawRecord& raw, const UnknownKind& unknown);
  void set_aside(const RawRecord& raw, const std::string& error);
  [[nodiscard]] std::string name_of(const RawRecord& raw) const;
  void decode(const RawRecord& raw, Decoder::Decoded& decoded);
  void attend_to_row(const RawRecord& raw, Decoder::Decoded& decoded);
  void refuse(const RawRecord& raw, const BadRecord& bad);
  void raise_watermark(const RawRecord& raw, Time time);
  void note_behind_idleness(const RawRecord& raw, Time time);
  [[nodiscard]] Time watermark_at_end();
  [[nodiscard]] bool is_worth_raising_to(Time watermark, Time now) const;
  bool check_idleness();
  bool check_loaded();
  bool follow_clock();

  [[nodiscard]] RecordPlace place_of(const RawRecord& raw) const { return {planned_.topic, partition_, raw.offset}; }

  const SourceNode& source_;
  RecordDecoder decoder_;
  /// The reader, if it decodes too.
  const ReadAhead* ahead_ = nullptr;
  /// The rest of a batch, whose first record awaits its schema.
  std::optional<Batch> held_;
  SourceWatermark watermark_;
  Time last_record_at_;
  /// When the watermark last rose without a record, or it was opened.
  Time idled_at_ = last_record_at_;
  bool is_quiet_ = false;
  std::int64_t pulled_ = 0;
  AdaptiveBatchSize batch_size_;
  bool capped_;
  OutlierDetector outliers_{planned_, context_.counters};
  std::optional<Time> last_timestamp_;
  /// How often the record at hand has been tried, this time included.
  std::int32_t attempts_ = 1;
  bool cap_reported_ = false;
  std::optional<PartitionCheck> partition_check_;
  /// While the records that come before the start have yet to be measured.
  std::optional<InputGap> gap_;
  std::optional<Time> latest_row_;
  std::int64_t last_capped_ = -1;
  /// Both null unless the worker is observed. The second is also null if nothing goes by this source's times.
  MetricsRecorder* observer_ = context_.environment.observer;
  Arrivals* arrivals_ = nullptr;
};

}  // namespace millrace::detail
