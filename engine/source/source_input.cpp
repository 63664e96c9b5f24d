#include <millrace/engine/source/source_input.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/codec/events/envelope.hpp>
#include <millrace/core/log.hpp>
#include <millrace/engine/context/rethrow.hpp>
#include <millrace/engine/dead_letter/redrive_reader.hpp>
#include <millrace/engine/dead_letter/savepoint.hpp>
#include <millrace/engine/metrics/observer.hpp>
#include <millrace/engine/planner/range_selection.hpp>
#include <millrace/engine/progress/group_progress.hpp>

namespace millrace::detail {
namespace {

// A clock this far ahead of Kafka's timestamps holds results back for long enough to deserve a word.
constexpr Duration noticeable_cap = std::chrono::seconds(10);

// Records have waited in a fetch buffer for long enough to leave the processor's caches.
constexpr std::ptrdiff_t prefetch_distance = 4;

// Each rise of a watermark takes a commit.
constexpr Duration clock_step{100};

void prefetch(const RawRecord& raw) {
  const std::string_view start = raw.value.value_or("").substr(0, 512);
  for (std::size_t at = 0; at < start.size(); at += 64) __builtin_prefetch(&start[at]);
}

Time saved_watermark(const InputCheckpoint* resume, std::size_t index) {
  return resume == nullptr || resume->watermarks.empty() ? time_before_all : time_at(resume->watermarks.at(index));
}

}  // namespace

SourceInput::SourceInput(const TaskContext& context, const PlannedInput& planned, std::int32_t partition,
                         const Outlet& outlet, const InputCheckpoint* resume)
    : Input(context, planned, partition, outlet, resume),
      source_(*planned.source),
      decoder_(source_, traits_, context.environment.rules, 1),
      watermark_(planned.time_based ? *source_.max_delay : unlimited, saved_watermark(resume, 0),
                 saved_watermark(resume, 1)),
      last_record_at_(context.environment.clock.now()),
      batch_size_(context.environment.settings.batch_records, context.environment.live()),
      capped_(traits_.is_log && planned.time_based && !source_.trust_future_times && !source_.processing_time) {
  if (observer_ != nullptr && planned.time_based) arrivals_ = &observer_->arrivals(planned.topic);
  if (traits_.is_log) open_gap(resume);
  if (traits_.is_log && traits_.partitions > 1 && !source_.copartitioned.empty() &&
      context.environment.settings.checks_partitioners) {
    partition_check_.emplace(*context.environment.key_evidence, source_, partition, traits_.partitions);
  }
  if (context.environment.decode_pool == nullptr || traits_.is_log) return;
  auto ahead =
      std::make_unique<ReadAhead>(*context.environment.decode_pool, std::move(reader_), batch_size_.amount(),
                                  [&source = source_, traits = traits_, &rules = context.environment.rules](
                                      std::size_t places) { return RecordDecoder(source, traits, rules, places); });
  ahead_ = ahead.get();
  reader_ = std::move(ahead);
}

std::vector<std::int64_t> SourceInput::watermarks() const {
  return {millis(watermark_.from_records()), millis(watermark_.from_idleness())};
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
  watermark_.raise_to(batch.watermark);
  const bool past_range = planned_.read_until != time_after_all && watermark_.get() >= planned_.read_until;
  state_ = past_range ? Batch::State::ended : batch.state;
  if (!batch.records.empty()) last_timestamp_ = batch.records.back().timestamp;
  if (state_ == Batch::State::ended) {
    watermark_.raise_to(past_range ? time_after_all : watermark_at_end());
    return true;
  }
  const bool loaded = check_loaded();
  if (batch.records.empty()) return (source_.processing_time ? follow_clock() : check_idleness()) || loaded || moved;
  is_quiet_ = false;
  pulled_ += std::ssize(batch.records);
  last_record_at_ = context_.environment.clock.now();
  batch_size_.adapt(last_record_at_ - began);
  return true;
}

// Stops at a record whose schema has yet to come, and returns how many were before it.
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
  for (const RawRecord& raw : records) {
    if (ahead_ == nullptr && records.data() + records.size() - &raw > prefetch_distance)
      prefetch((&raw)[prefetch_distance]);
    if (may_wait && !is_ready(raw)) return &raw - records.data();
    position_ = raw.offset;
    thread_progress.offset.set(position_);
    if (!skipped(raw.offset)) process(raw);
    if (observer_ != nullptr) observer_->attach(planned_.topic, partition_, raw);
    ++context_.counters.read;
  }
  return records.size();
}

// A record that is set aside after it was decoded has raised the watermark, as it would have if it had failed beyond a
// repartition.
void SourceInput::process_with_savepoint(std::span<const RawRecord> records) {
  std::vector<SourceWatermark> before(records.size() + 1, watermark_);
  const auto deliver = [&](std::size_t number) {
    watermark_ = before[number];
    try {
      process_all(records.subspan(number, 1));
    } catch (...) {
      before[number + 1] = watermark_;
      throw;
    }
    before[number + 1] = watermark_;
  };
  context_.savepoint->deliver(records.size(), deliver, [&](std::size_t number, const std::string& error) {
    set_aside(records[number], error);
    if (observer_ != nullptr) observer_->attach(planned_.topic, partition_, records[number]);
    ++context_.counters.read;
  });
  watermark_ = before.back();
}

void SourceInput::redrive(const DeadLetter& dead_letter) {
  const RedrivenRecord returned(dead_letter);
  if (!decoder_.ready(returned.raw())) throw SchemaAwaited();
  const SourceWatermark watermark = watermark_;
  const std::int64_t position = position_;
  attempts_ = dead_letter.attempts + 1;
  const std::span records(&returned.raw(), 1);
  context_.savepoint != nullptr ? process_with_savepoint(records) : void(process_all(records));
  attempts_ = 1;
  position_ = position;
  watermark_ = watermark;
}

std::string SourceInput::name_of(const RawRecord& raw) const {
  return with_correlation(reader_->locate(raw), find_correlation_id(raw.value.value_or(""), raw.headers));
}

void SourceInput::set_aside(const RawRecord& raw, const std::string& error) {
  write_dead_letter(context_, {.error = error, .node = planned_.node, .attempts = attempts_},
                    {planned_.topic, partition_, raw.offset}, raw,
                    find_correlation_id(raw.value.value_or(""), raw.headers));
}

void SourceInput::pass_over_unknown(const RawRecord& raw, const UnknownKind& unknown) {
  if (log::worth_repeating(++context_.counters.unknown))
    log::info(fmt::format("passing over {}: {}", name_of(raw), unknown.what()));
  const std::optional<Time> time = source_.time_from_envelope  ? unknown.time
                                   : source_.time_from_payload ? std::nullopt
                                                               : raw.timestamp;
  if (time && within_limit(*time) && !source_.processing_time) raise_watermark(raw, *time);
}

void SourceInput::process(const RawRecord& raw) {
  Decoder::Decoded decoded;
  try {
    decode(raw, decoded);
  } catch (const SystemFault&) {
    throw;
  } catch (const BadHeader&) {
    rethrow_about(reader_->locate(raw));
  } catch (const UnknownKind& unknown) {
    return source_.skip_unknown ? pass_over_unknown(raw, unknown) : refuse(raw, unknown);
  } catch (const BadRecord& bad) {
    return refuse(raw, bad);
  } catch (const std::exception&) {
    // The decoders make a BadRecord of all that is the record's fault.
    rethrow_as_fault(name_of(raw));
  } catch (...) {
    rethrow_about(name_of(raw), place_of(raw));
  }
  if (decoded.key == nullptr) {
    ++context_.counters.null_values;
    if (!source_.time_from_payload && !source_.processing_time && raw.timestamp && within_limit(*raw.timestamp))
      watermark_.raise_by_record(*raw.timestamp);
    return;
  }

  // With a member left out, GCC first clears the whole, which costs a fiftieth of a light job.
  RecordInfo info{.time = decoded.time.value_or(time_before_all),
                  .watermark = watermark_.get(),
                  .origin = {.topic = planned_.topic, .partition = partition_, .offset = raw.offset, .branch = ""},
                  .headers = raw.headers,
                  .has_key = decoded.has_key,
                  .correlation_id = decoded.correlation_id};
  if (arrivals_ != nullptr) {
    arrivals_->delays.add(watermark_.delay_of(info.time));
    arrivals_->overdue += info.time < info.watermark ? 1 : 0;
  }
  if (partition_check_) partition_check_->check(raw, decoded.key);
  if (watermark_.behind_idleness(info.time)) note_behind_idleness(raw, info.time);
  if (raw.value || !source_.time_from_payload || source_.value_in_headers) raise_watermark(raw, info.time);
  if (outliers_.is_notable(info)) outliers_.note(info, raw, watermark_.get(), *reader_);
  // A row with a wrong clock would otherwise hold back all later rows of its key.
  if (source_.kind == SourceNode::Kind::table && capped_ && raw.timestamp)
    info.time = std::min(info.time, std::max(*raw.timestamp, Time(-time_limit)));
  try {
    outlet_.send({info, decoded.key, decoded.value});
  } catch (...) {
    rethrow_about(with_correlation(reader_->locate(raw), info.correlation_id), place_of(raw));
  }
}

void SourceInput::decode(const RawRecord& raw, Decoder::Decoded& decoded) {
  ahead_ != nullptr ? ahead_->take(raw, decoded) : decoder_.decode(raw, 0, decoded);
  if (decoded.key == nullptr) return;
  if (source_.processing_time) decoded.time = std::max(context_.environment.clock.now(), watermark_.get());
  if (decoded.time.value_or(time_before_all) == time_before_all) decoded.time = raw.timestamp;
  if (source_.kind != SourceNode::Kind::stream) attend_to_row(raw, decoded);

  if (!decoded.time && planned_.time_based) {
    throw BadRecord(
        "it has no timestamp, and what it feeds goes by event time; take the time from the payload with .time, or read "
        "a records: file");
  }
  if (decoded.time && !within_limit(*decoded.time)) throw BadRecord("its time is beyond the limit of 2^60 ms");
  if (planned_.needs_keys && !decoded.has_key) {
    throw BadRecord(source_.kind == SourceNode::Kind::stream
                        ? "it has no key, and group_by_key, a join or a processor needs one; give it one with .key in "
                          "stream(), or with rekey() or group_by()"
                        : "it has no key, and a table's row needs one; set .key in table() or change_table(). A delete "
                          "that lacks any of its row's columns needs its record's own key, as in a records: file");
  }
}

void SourceInput::attend_to_row(const RawRecord& raw, Decoder::Decoded& decoded) {
  // In a file, a delete may have neither a payload nor a timestamp.
  if (decoded.value == nullptr && !decoded.time) decoded.time = latest_row_;
  latest_row_ = std::max(latest_row_, decoded.time);
  if (raw.key || !decoded.has_key || !traits_.is_log || traits_.partitions == 1 || source_.trusts_partitions) return;
  throw SystemFault(fmt::format(
      "the row at {} has no Kafka key, so its other changes may be on other partitions, and there is no telling which "
      "is the last. Produce a table's records with keys, or read the topic as a stream and call to_table(), which goes "
      "by event time. If each row's changes do keep to one partition, set the source's .custom_partitioner",
      reader_->locate(raw)));
}

void SourceInput::refuse(const RawRecord& raw, const BadRecord& bad) {
  const std::uint64_t count = ++context_.counters.bad;
  if (observer_ != nullptr) observer_->note_bad({planned_.topic, partition_, raw.offset}, bad.what());
  const OnBadRecord policy = context_.environment.plan.failures().on_bad_record;
  if (policy == OnBadRecord::dead_letter)
    return set_aside(raw, fmt::format("bad record at {}: {}", name_of(raw), bad.what()));
  if (policy == OnBadRecord::stop) {
    throw SourceHalted(fmt::format("bad record at {}: {}\nTo count such records and go on, pass --on-bad-record skip. "
                                   "To keep them in a topic, pass --on-bad-record dead-letter.",
                                   name_of(raw), bad.what()),
                       place_of(raw));
  }
  log::write(log::worth_repeating(count) ? log::Level::warning : log::Level::debug,
             fmt::format("skipped bad record {} at {}: {}", count, reader_->locate(raw), bad.what()));
}

void SourceInput::raise_watermark(const RawRecord& raw, Time time) {
  if (!capped_ || !raw.timestamp || time <= *raw.timestamp) {
    latest_time_ = std::max(latest_time_, time);
    return watermark_.raise_by_record(time);
  }

  const Duration ahead = time - std::max(*raw.timestamp, Time(-time_limit));
  if (ahead > noticeable_cap) last_capped_ = raw.offset;
  if (ahead > SourceWatermark::far_future) {
    if (log::worth_repeating(++context_.counters.far_future)) {
      log::warning(fmt::format(
          "{} is dated {}, over a day past its Kafka timestamp: it waits in its window and does not move the "
          "watermark. If such times are right, pass --trust-future-times",
          reader_->locate(raw), to_string(time)));
    }
    return;
  }
  if (ahead > range_margin && planned_.read_from != time_before_all && *raw.timestamp < source_.needed.from) {
    throw SystemFault(fmt::format(
        "{} is dated {}, over an hour past its Kafka timestamp. --from finds its first record by Kafka timestamp, so "
        "it may have missed earlier records like this one. Drop --from; or if such times are right, pass "
        "--trust-future-times, which reads the topic from its start",
        reader_->locate(raw), to_string(time)));
  }
  latest_time_ = std::max(latest_time_, time);
  watermark_.raise_by_record(*raw.timestamp);
  if (ahead > noticeable_cap && context_.environment.live() && !std::exchange(cap_reported_, true)) {
    log::warning(fmt::format(
        "windows wait for Kafka's timestamps: {} is dated {} ms past its own. If such times are right, as a sped-up "
        "generator's are, pass --trust-future-times",
        reader_->locate(raw), ahead.count()));
  }
}

void SourceInput::note_behind_idleness(const RawRecord& raw, Time time) {
  if (!log::worth_repeating(++context_.counters.behind_idleness)) return;
  log::warning(fmt::format(
      "{} is dated {}, but its partition had been quiet, so idle_timeout had moved the watermark to {}. It may be late "
      "here though not in a replay; to wait for such records, raise --idle-timeout or set it to never{}",
      reader_->locate(raw), to_string(time), to_string(watermark_.from_idleness()),
      planned_.follows_partitions()
          ? ""
          : ". To have time stand still while all partitions are quiet, pass --idle-follows partitions"));
}

bool SourceInput::loading() const {
  if (source_.kind == SourceNode::Kind::stream || watermark_.get() == time_after_all) return false;
  return source_.kind == SourceNode::Kind::reference_table || (planned_.time_based && source_.max_delay == unlimited);
}

// A reference table's watermark says only whether it has once been read to its end.
bool SourceInput::check_loaded() {
  if (!loading() || !context_.environment.live()) return false;
  const std::optional<EndProbe> probe = reader_->probe_end();
  if (!probe || position_ < probe->end_offset) return false;
  watermark_.end();
  return true;
}

// For a rise that no record brings.
bool SourceInput::is_worth_raising_to(Time watermark, Time now) const {
  const Environment& environment = context_.environment;
  return !environment.live() || environment.settings.moves_watermark_anyway(traits_.partitions, idled_at_, now) ||
         context_.progress->due_at(planned_, partition_) <= watermark;
}

bool SourceInput::follow_clock() {
  const Time now = context_.environment.clock.now();
  if (!planned_.time_based || now - clock_step < watermark_.get() || !is_worth_raising_to(now, now)) return false;
  watermark_.raise_by_record(now);
  idled_at_ = now;
  return true;
}

// Where more input may come, this is the watermark that a live run would have had when the replay began.
Time SourceInput::watermark_at_end() {
  const std::optional<Time> as_of = context_.environment.settings.input_as_of;
  if (!as_of || source_.kind == SourceNode::Kind::reference_table) return time_after_all;
  if (!planned_.time_based) return time_before_all;
  const bool is_stream = source_.kind == SourceNode::Kind::stream;
  const Duration timeout = source_.idle_timeout.value_or(never);
  const Time quiet_since = held_back(*as_of, timeout);
  // A file of a stream may have been cut off at any time, so its age says nothing.
  is_quiet_ = is_file() ? !is_stream
                        : last_timestamp_.value_or(time_before_all) <= quiet_since &&
                              reader_->known_end().value_or(position_) <= position_;
  const bool idle = is_quiet_ && !planned_.follows_partitions();
  const Duration delay = !is_stream && source_.max_delay == unlimited ? Duration::zero() : watermark_.limited_delay();
  const Time reached = held_back(std::max(watermark_.front(), idle ? quiet_since : time_before_all), delay);
  return reached >= planned_.read_until ? time_after_all : reached;
}

// Quiet is not enough, for the broker may be slow or a transaction open: the broker must say that there is no more.
std::optional<SourceInput::Silence> SourceInput::confirmed_silence() const {
  const std::optional<EndProbe> probe = reader_->probe_end();
  if (!probe || position_ < probe->end_offset) return std::nullopt;
  return Silence{probe->asked_at, probe->asked_at - std::max(last_record_at_, probe->writable_since)};
}

bool SourceInput::check_idleness() {
  const Environment& environment = context_.environment;
  if (!environment.live() || !planned_.time_based || source_.idle_timeout == never) return false;
  const Duration timeout = *source_.idle_timeout;
  const Time now = environment.clock.now();
  if (now - last_record_at_ < timeout) return false;
  // The group hears of this with the commit that follows.
  if (!is_quiet_ && context_.progress->is_followed(planned_)) {
    const std::optional<Silence> silence = confirmed_silence();
    return is_quiet_ = silence && silence->length >= timeout;
  }

  const auto time_as_of = [&](Time seen_at) {
    return planned_.follows_partitions() ? context_.progress->followed_time(planned_, seen_at) : seen_at - timeout;
  };
  const Time reachable = held_back(time_as_of(now), *source_.max_delay);
  if (reachable <= watermark_.get() || !is_worth_raising_to(reachable, now)) return false;

  const std::optional<Silence> silence = confirmed_silence();
  if (!silence || silence->length < timeout || !watermark_.raise_by_idleness(time_as_of(silence->confirmed_at)))
    return false;
  idled_at_ = silence->confirmed_at;
  return true;
}

}  // namespace millrace::detail
