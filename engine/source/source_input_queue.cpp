// The part of `SourceInput` that reads many files in turn.
#include <algorithm>

#include <millrace/engine/source/source_input.hpp>

namespace millrace::detail {
namespace {

// If a file has no good record among this many, it holds event time back until it is read.
constexpr std::int64_t most_bad_first_records = 100;

bool has_watermarks(const PlannedInput& planned) {
  return planned.time_based && planned.source->max_delay != unlimited && !planned.source->processing_time;
}

}  // namespace

std::shared_ptr<PartitionQueue> SourceInput::queue_for(const PlannedInput& planned, const InputTopic::Traits& topic) {
  if (!topic.is_stored) return nullptr;
  // Without watermarks, nothing is gained by reading files side by side. In turn, a later file's rows replace an
  // earlier file's.
  const std::int32_t inputs = has_watermarks(planned) ? PartitionQueue::most_open : 1;
  if (topic.partitions <= inputs) return nullptr;
  return std::make_shared<PartitionQueue>(PartitionQueue{.inputs = inputs});
}

void SourceInput::join(std::shared_ptr<PartitionQueue> queue) {
  queue_ = std::move(queue);
  if (partition_ == 0) {
    for (std::int32_t partition = 0; partition < traits_.partitions; ++partition)
      queue_->waiting.push_back(
          {has_watermarks(planned_) ? first_watermark_of(partition) : time_before_all, partition});
    std::ranges::stable_sort(queue_->waiting, {}, &PartitionQueue::Waiting::watermark);
  }
  take_next_partition();
}

Time SourceInput::first_watermark_of(std::int32_t partition) {
  open_file(partition);
  for (std::int64_t bad = 0; bad < most_bad_first_records;) {
    const Batch batch = reader_->read(1);
    for (const RawRecord& raw : batch.records) {
      try {
        Decoder::Decoded decoded;
        decoder_.decode(raw, 0, decoded);
        return raw.value && decoded.time ? held_back(*decoded.time, *source_.max_delay) : time_before_all;
      } catch (const std::exception&) {
        ++bad;  // The fault is dealt with when the record's turn comes.
      }
    }
    if (batch.state == Batch::State::ended) break;
  }
  return time_before_all;
}

void SourceInput::open_file(std::int32_t partition) {
  reader_.reset();
  partition_ = partition;
  open({});
  decoder_.restart();
}

void SourceInput::take_next_partition() {
  const PartitionQueue::Waiting next = queue_->waiting.front();
  queue_->waiting.pop_front();
  open_file(next.partition);
  read_ahead();
  outliers_.restart();
  watermarks_.restart();
  first_watermark_ = next.watermark;
  state_ = Batch::State::behind;
}

std::optional<double> SourceInput::progress() const {
  const std::optional<double> own = reader_->progress();
  if (!queue_ || !own) return own;
  const auto finished = static_cast<double>(traits_.partitions - std::ssize(queue_->waiting) - queue_->inputs);
  return (finished + *own * queue_->inputs) / traits_.partitions;
}

}  // namespace millrace::detail
