#include <millrace/engine/source/source_input.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/core/log.hpp>
#include <millrace/engine/context/rethrow.hpp>
#include <millrace/engine/dead_letter/redrive_reader.hpp>
#include <millrace/engine/dead_letter/savepoint.hpp>

namespace millrace::detail {
namespace {

// Records wait in a fetch buffer for long enough to drop out of the CPU's caches, so they are prefetched this far
// ahead.
constexpr std::ptrdiff_t prefetch_distance = 4;

// Each place in a batch keeps the memory of the largest record that it has held. So a larger record than this goes on
// its own, in the first place.
constexpr std::size_t largest_batched_record = 1024;

bool is_large(const RawRecord& raw) {
  return raw.key.value_or("").size() + raw.value.value_or("").size() > largest_batched_record;
}

// Returns the records before the one that the thread is working on.
std::span<const RawRecord> before_current(std::span<const RawRecord> records) {
  return {records.begin(), std::ranges::find(records, thread_progress.offset.get(), &RawRecord::offset)};
}

void prefetch(const RawRecord& raw) {
  const std::string_view start = raw.value.value_or("").substr(0, 512);
  for (std::size_t at = 0; at < start.size(); at += 64) __builtin_prefetch(&start[at]);
}

}  // namespace

SourceInput::SourceInput(const TaskContext& context, const PlannedInput& planned, std::int32_t partition,
                         const Outlet& outlet, const InputCheckpoint* resume)
    : Input(context, planned, partition, outlet, resume),
      source_(*planned.source),
      decoder_(context.environment, *this),
      watermarks_(context, *this, resume),
      bad_records_(context, *this),
      batch_size_(context.environment.settings.batch_records, context.environment.live()) {
  if (traits_.is_log) open_gap(resume);
  if (traits_.is_log && traits_.partitions > 1 && !source_.copartitioned.empty() &&
      context.environment.settings.checks_partitioners) {
    partition_check_.emplace(*context.environment.key_evidence, source_, partition, traits_.partitions);
  }
  if (!queue_for(planned, traits_)) read_ahead();
}

void SourceInput::read_ahead() {
  if (context_.environment.decode_pool != nullptr && is_file())
    reader_ = decoder_.read_ahead(std::move(reader_), batch_size_.amount());
}

void SourceInput::end_partition(bool past_range) {
  past_range ? watermarks_.current().end() : watermarks_.on_end();
  if (!queue_) return;
  ended_at_ = std::max(ended_at_, watermarks_.current().get());
  queue_->waiting.empty() ? watermarks_.current().raise_to(ended_at_) : take_next_partition();
}

std::vector<std::int64_t> SourceInput::stored_watermarks() const {
  return {millis(watermarks_.current().from_records()), millis(watermarks_.current().from_idleness())};
}

bool SourceInput::pull() {
  if (state_ == Batch::State::ended) return false;
  if (gap_) return measure_gap();
  const Batch batch = held_ ? *std::exchange(held_, std::nullopt) : reader_->read(batch_size_.amount());
  const Time began = batch.records.empty() ? Time() : context_.environment.clock.now();
  const bool moved = batch.position != position_;
  if (const std::size_t done = process_ready(batch.records); done < batch.records.size()) {
    held_ = batch;
    held_->records = batch.records.subspan(done);
    position_ = held_->records.front().offset;
    return done > 0;
  }
  position_ = batch.position;
  watermarks_.current().raise_to(batch.watermark);
  const bool past_range = planned_.read_until != time_after_all && watermarks_.current().get() >= planned_.read_until;
  state_ = past_range ? Batch::State::ended : batch.state;
  if (!batch.records.empty()) {
    watermarks_.on_batch(batch.records.back().timestamp);
    pulled_ += std::ssize(batch.records);
    batch_size_.adapt(watermarks_.last_record_at() - began);
  }
  if (state_ == Batch::State::ended) {
    end_partition(past_range);
    return true;
  }
  const bool loaded = watermarks_.check_loaded();
  return !batch.records.empty() || watermarks_.on_empty_read() || loaded || moved;
}

// Stops at the first record whose schema has not arrived yet, and returns how many records came before it.
std::size_t SourceInput::process_ready(std::span<const RawRecord> records) {
  const bool may_wait = traits_.is_log && source_.schemas.any();
  if (context_.savepoint == nullptr) return process_all(records, may_wait);
  const auto unready = [&](const RawRecord& raw) { return !is_ready(raw); };
  if (may_wait) records = {records.begin(), std::ranges::find_if(records, unready)};
  process_with_savepoint(records);
  return records.size();
}

bool SourceInput::is_ready(const RawRecord& raw) const {
  return std::ranges::count(skips(), raw.offset, &Skip::offset) > 0 || decoder_.ready(raw);
}

std::size_t SourceInput::process_all(std::span<const RawRecord> records, bool may_wait) {
  std::span<const RawRecord> rest = records;
  while (const std::size_t size = next_batch_size(rest, may_wait)) {
    try {
      process_batch(rest.first(size), rest.data() + rest.size());
    } catch (...) {
      finish_records(before_current(rest.first(size)));
      throw;
    }
    finish_records(rest.first(size));
    rest = rest.subspan(size);
  }
  return records.size() - rest.size();
}

std::size_t SourceInput::next_batch_size(std::span<const RawRecord> records, bool may_wait) const {
  std::size_t size = 0;
  try {
    for (const RawRecord& raw : records.first(std::min(records.size(), decoder_.batch_size()))) {
      if (may_wait && !is_ready(raw)) break;
      if (is_large(raw)) return std::max<std::size_t>(size, 1);
      ++size;
    }
  } catch (const SystemFault&) {
    // A schema cannot be had. That is reported once the records before it have had their turn.
    if (size == 0) throw;
  }
  return size;
}

// The records up to `readable_end` may be prefetched.
void SourceInput::process_batch(std::span<const RawRecord> records, const RawRecord* readable_end) {
  BatchBuilder batch;
  const auto send_batch = [&] { send(batch.take(), records); };
  const auto decode_all = [&] {
    for (const RawRecord& raw : records) {
      if (!decoder_.reads_ahead() && readable_end - &raw > prefetch_distance) prefetch((&raw)[prefetch_distance]);
      position_ = raw.offset;
      thread_progress.offset.set(raw.offset);
      if (skipped(raw.offset)) continue;
      Decoder::Decoded decoded;
      try {
        decoder_.decode(raw, batch.size(), decoded);
      } catch (...) {
        send_batch();
        thread_progress.offset.set(raw.offset);
        handle_undecodable(raw);
        continue;
      }
      add_to_batch(raw, decoded, batch);
    }
  };
  in_two_passes(decode_all, send_batch);
}

// `records` are those from which the batch was decoded.
void SourceInput::send(Records batch, std::span<const RawRecord> records) {
  try {
    outlet_.send_batch(batch);
  } catch (...) {
    const auto offset_of = [](const Record& record) { return record.info.origin.offset; };
    const auto failed = std::ranges::find(batch, thread_progress.offset.get(), offset_of);
    if (failed == batch.end()) throw;
    position_ = offset_of(*failed);
    const RawRecord& raw = *std::ranges::find(records, position_, &RawRecord::offset);
    rethrow_about(with_correlation(reader_->locate(raw), failed->info.correlation_id), bad_records_.place_of(raw));
  }
}

// A record that becomes a dead letter after it was decoded still raises the watermark. It would do the same if it
// failed beyond a repartition.
void SourceInput::process_with_savepoint(std::span<const RawRecord> records) {
  std::vector<SourceWatermark> before(records.size() + 1, watermarks_.current());
  const auto deliver = [&](std::size_t number) {
    watermarks_.current() = before[number];
    try {
      process_all(records.subspan(number, 1));
    } catch (...) {
      before[number + 1] = watermarks_.current();
      throw;
    }
    before[number + 1] = watermarks_.current();
  };
  context_.savepoint->deliver(records.size(), deliver, [&](std::size_t number, const std::string& error) {
    bad_records_.set_aside(records[number], error);
    finish_records(records.subspan(number, 1));
  });
  watermarks_.current() = before.back();
}

void SourceInput::redrive(const DeadLetter& dead_letter) {
  const RedrivenRecord redriven(dead_letter);
  if (!decoder_.ready(redriven.raw())) throw SchemaAwaited();
  const SourceWatermark watermark = watermarks_.current();
  const std::int64_t position = position_;
  bad_records_.attempts = dead_letter.attempts + 1;
  const std::span records(&redriven.raw(), 1);
  context_.savepoint != nullptr ? process_with_savepoint(records) : void(process_all(records));
  bad_records_.attempts = 1;
  position_ = position;
  watermarks_.current() = watermark;
}

void SourceInput::finish_records(std::span<const RawRecord> records) {
  for (TaskListener* listener : listeners_) listener->on_records_done(planned_, partition_, records);
  context_.counters.read += records.size();
}

inline void SourceInput::raise_watermark(const RawRecord& raw, Time time) {
  if (watermarks_.on_record(raw, time)) latest_time_ = std::max(latest_time_, time);
}

void SourceInput::pass_over_unknown(const RawRecord& raw, const UnknownKind& unknown) {
  if (log::worth_repeating(++context_.counters.unknown))
    log::info(fmt::format("passing over {}: {}", bad_records_.name_of(raw), unknown.what()));
  const std::optional<Time> time = source_.time_from_envelope  ? unknown.time
                                   : source_.time_from_payload ? std::nullopt
                                                               : raw.timestamp;
  if (time && within_limit(*time) && !source_.processing_time) raise_watermark(raw, *time);
}

// Call it from the `catch` block for the decoder's exception.
void SourceInput::handle_undecodable(const RawRecord& raw) {
  try {
    throw;
  } catch (const SystemFault&) {
    throw;
  } catch (const BadHeader&) {
    rethrow_about(reader_->locate(raw));
  } catch (const UnknownKind& unknown) {
    return source_.skip_unknown ? pass_over_unknown(raw, unknown) : bad_records_.handle(raw, unknown);
  } catch (const BadRecord& bad) {
    return bad_records_.handle(raw, bad);
  } catch (const std::exception&) {
    // The decoders throw BadRecord whenever the record is at fault, so any other exception is a fault of the system.
    rethrow_as_fault(bad_records_.name_of(raw));
  } catch (...) {
    rethrow_about(bad_records_.name_of(raw), bad_records_.place_of(raw));
  }
}

inline void SourceInput::add_to_batch(const RawRecord& raw, const Decoder::Decoded& decoded, BatchBuilder& batch) {
  if (decoded.key == nullptr) {
    ++context_.counters.null_values;
    if (!source_.time_from_payload && !source_.processing_time && raw.timestamp && within_limit(*raw.timestamp))
      watermarks_.current().raise_by_record(*raw.timestamp);
    return;
  }

  const auto observe = [&] {
    // Every member is initialized here. Otherwise GCC first clears the whole struct, which costs 2% of a light job's
    // time.
    RecordInfo info{.time = decoded.time.value_or(time_before_all),
                    .watermark = watermarks_.current().get(),
                    .origin = {.topic = planned_.topic, .partition = partition_, .offset = raw.offset, .branch = ""},
                    .headers = raw.headers,
                    .has_key = decoded.has_key,
                    .correlation_id = decoded.correlation_id};
    for (TaskListener* listener : listeners_) {
      if (planned_.time_based)
        listener->on_arrival(planned_, watermarks_.current().delay_of(info.time), info.time < info.watermark);
    }
    if (partition_check_) partition_check_->check(raw, decoded.key);
    if (watermarks_.current().behind_idleness(info.time)) watermarks_.note_behind_idleness(raw, info.time);
    if (raw.value || !source_.time_from_payload || source_.value_in_headers) raise_watermark(raw, info.time);
    if (outliers_.is_notable(info)) outliers_.note(info, raw, watermarks_.current().get(), *reader_);
    // A row that is dated too late would otherwise hold back all later rows of its key.
    if (source_.kind == SourceNode::Kind::table && watermarks_.is_capped() && raw.timestamp)
      info.time = std::min(info.time, std::max(*raw.timestamp, Time(-time_limit)));
    return info;
  };
  batch.add(observe, decoded.key, decoded.value);
}

}  // namespace millrace::detail
