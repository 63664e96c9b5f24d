// The members of `SourceInput` that find, for a partition that does not start at offset 0, the event time from which no
// record is missing.
#include <algorithm>

#include <millrace/engine/source/source_input.hpp>

namespace millrace::detail {

// A replay of a range needs no gap. It starts early enough for all of its results, and has checked retention itself.
void SourceInput::open_gap(const InputCheckpoint* resume) {
  // Earlier event times are unknown at a first start, and after release 0.1.0 has run a topology that used no event
  // time.
  const bool knows_past = resume != nullptr && latest_time_ != time_before_all && !resume->follows_gap;
  if (position_ == 0) latest_time_ = std::max(latest_time_, no_record_yet);
  if (position_ == 0 || knows_past || !planned_.time_based || source_.processing_time ||
      source_.kind != SourceNode::Kind::stream || planned_.read_from != time_before_all) {
    return;
  }
  std::int64_t sample_from = position_;
  if (resume != nullptr) {
    // A consumer can have only one reader for a partition at a time.
    InputTopic& topic = context_.environment.topics.input(planned_.topic);
    reader_.reset();
    const std::int64_t first = topic.open({.partition = partition_})->read(0).position;
    sample_from = std::min(position_, std::max(first, position_ - InputGap::look_back));
    reader_ = topic.open({.partition = partition_, .offset = sample_from});
  }
  gap_.emplace(*source_.max_delay, sample_from == 0);
}

// Returns whether it made progress. Records that it reads beyond the gap are held for `pull`.
bool SourceInput::measure_gap() {
  Batch batch = held_ ? *std::exchange(held_, std::nullopt) : reader_->read(batch_size_.amount());
  const std::size_t size = batch.records.size();
  for (const RawRecord& raw : std::span(batch.records)) {
    const bool in_gap = raw.offset < position_;
    if (!in_gap && gap_->has_sample()) break;
    if (!decoder_.ready(raw)) {
      held_ = batch;
      return batch.records.size() < size;
    }
    sample_for_gap(raw);
    if (in_gap) batch.records = batch.records.subspan(1);
  }
  if (batch.records.empty() && batch.state != Batch::State::ended) {
    if (batch.position < position_) return size > 0;
    // If no record before the start was sampled, wait for the first record after it, unless the partition is empty.
    const std::optional<EndProbe> probe = gap_->has_sample() ? std::nullopt : reader_->probe_end();
    if (!gap_->has_sample() && (!probe || batch.position < probe->end_offset)) return size > 0;
  }
  held_ = batch;
  close_gap();
  return true;
}

// A record that cannot be decoded has no event time of its own, so only its Kafka timestamp can be used.
void SourceInput::sample_for_gap(const RawRecord& raw) {
  Decoder::Decoded decoded;
  try {
    decoder_.decode_sample(raw, decoded);
  } catch (const BadRecord&) {
    decoded = {};
  }
  const bool is_dated = decoded.time.value_or(time_before_all) != time_before_all;
  if (!is_dated && source_.time_from_payload) return;
  const std::optional<Time> time = is_dated ? decoded.time : raw.timestamp;
  if (!time || !within_limit(*time)) return;
  const bool has_wrong_clock =
      watermarks_.is_capped() && raw.timestamp && *time - SourceWatermark::far_future > *raw.timestamp;
  // If Kafka's timestamps are the event times, they are just as far out of order. The timestamp of a record after the
  // gap is then no upper bound for the gap.
  const bool bounds_gap = source_.time_from_payload || raw.offset < position_;
  gap_->add_sample(has_wrong_clock ? *raw.timestamp : *time, bounds_gap ? raw.timestamp : std::nullopt);
}

void SourceInput::close_gap() {
  const Environment& environment = context_.environment;
  Time end = gap_->end();
  if (!gap_->has_sample()) {
    // All of the partition's records have been deleted, so they were older than the topic's retention.
    const std::optional<Duration> retention = environment.topics.input(planned_.topic).retention();
    if (retention && *retention < time_limit) end = environment.clock.now() - *retention;
  }
  // Once the checkpoint has a latest time, the task does not measure this gap again.
  latest_time_ = std::max({latest_time_, held_back(end, Duration(1)), no_record_yet});
  if (latest_time_ > no_record_yet) whole_from_ = std::max(whole_from_, latest_time_ + Duration(1));
  gap_.reset();
}

InputCheckpoint SourceInput::checkpoint() const {
  InputCheckpoint now = Input::checkpoint();
  now.follows_gap = gap_.has_value();
  return now;
}

}  // namespace millrace::detail
