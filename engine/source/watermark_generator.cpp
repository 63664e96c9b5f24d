#include <millrace/engine/source/watermark_generator.hpp>

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <millrace/core/log.hpp>
#include <millrace/engine/progress/group_progress.hpp>

namespace millrace::detail {
namespace {

// Event times that are this far ahead of Kafka's timestamps delay results for long enough to deserve a warning.
constexpr Duration noticeable_cap = std::chrono::seconds(10);
// With processing time, the watermark rises in steps of at least this size, because each rise needs a commit.
constexpr Duration clock_step{100};

Time saved_watermark(const InputCheckpoint* resume, std::size_t index) {
  return resume == nullptr || resume->watermarks.empty() ? time_before_all : time_at(resume->watermarks.at(index));
}

}  // namespace

WatermarkGenerator::WatermarkGenerator(const TaskContext& context, const Input& input, const InputCheckpoint* resume)
    : context_(context),
      input_(input),
      planned_(input.planned()),
      source_(*planned_.source),
      watermark_(planned_.time_based ? *source_.max_delay : unlimited, saved_watermark(resume, 0),
                 saved_watermark(resume, 1)),
      is_capped_(input.traits().is_log && planned_.time_based && !source_.trust_future_times &&
                 !source_.processing_time),
      last_record_at_(context.environment.clock.now()) {}

void WatermarkGenerator::on_batch(std::optional<Time> last_timestamp) {
  last_timestamp_ = last_timestamp;
  last_record_at_ = context_.environment.clock.now();
  is_quiet_ = false;
}

// Handles a record that is dated after its Kafka timestamp.
bool WatermarkGenerator::on_record_ahead(const RawRecord& raw, Time time) {
  const Duration ahead = time - std::max(*raw.timestamp, Time(-time_limit));
  if (ahead > noticeable_cap) last_capped_ = raw.offset;
  if (ahead > SourceWatermark::far_future) {
    if (log::worth_repeating(++context_.counters.far_future)) {
      log::warning(fmt::format(
          "{} is dated {}, over a day past its Kafka timestamp: it waits in its window and does not move the "
          "watermark. If such times are right, pass --trust-future-times",
          input_.reader().locate(raw), to_string(time)));
    }
    return false;
  }
  if (ahead > range_margin && planned_.read_from != time_before_all && *raw.timestamp < source_.needed.from) {
    throw SystemFault(fmt::format(
        "{} is dated {}, over an hour past its Kafka timestamp. --from finds its first record by Kafka timestamp, so "
        "it may have missed earlier records like this one. Drop --from; or if such times are right, pass "
        "--trust-future-times, which reads the topic from its start",
        input_.reader().locate(raw), to_string(time)));
  }
  watermark_.raise_by_record(*raw.timestamp);
  if (ahead > noticeable_cap && context_.environment.live() && !std::exchange(cap_reported_, true)) {
    log::warning(fmt::format(
        "windows wait for Kafka's timestamps: {} is dated {} ms past its own. If such times are right, as a sped-up "
        "generator's are, pass --trust-future-times",
        input_.reader().locate(raw), ahead.count()));
  }
  return true;
}

void WatermarkGenerator::note_behind_idleness(const RawRecord& raw, Time time) {
  if (!log::worth_repeating(++context_.counters.behind_idleness)) return;
  log::warning(fmt::format(
      "{} is dated {}, but its partition had been quiet, so idle_timeout had moved the watermark to {}. It may be late "
      "here though not in a replay; to wait for such records, raise --idle-timeout or set it to never{}",
      input_.reader().locate(raw), to_string(time), to_string(watermark_.from_idleness()),
      planned_.follows_partitions()
          ? ""
          : ". To have time stand still while all partitions are quiet, pass --idle-follows partitions"));
}

bool WatermarkGenerator::loading() const {
  if (source_.kind == SourceNode::Kind::stream || watermark_.get() == time_after_all) return false;
  return source_.kind == SourceNode::Kind::reference_table || (planned_.time_based && source_.max_delay == unlimited);
}

// A reference table's watermark says only whether it has once been read to its end.
bool WatermarkGenerator::check_loaded() {
  if (!loading() || !context_.environment.live()) return false;
  const std::optional<EndProbe> probe = input_.reader().probe_end();
  if (!probe || input_.position() < probe->end_offset) return false;
  watermark_.end();
  return true;
}

// Decides whether to raise the watermark when no record has arrived.
bool WatermarkGenerator::is_worth_raising_to(Time watermark, Time now) const {
  const Environment& environment = context_.environment;
  return !environment.live() ||
         environment.settings.moves_watermark_anyway(input_.traits().partitions, idled_at_, now) ||
         context_.progress->due_at(planned_, input_.partition()) <= watermark;
}

bool WatermarkGenerator::follow_clock() {
  const Time now = context_.environment.clock.now();
  if (!planned_.time_based || now - clock_step < watermark_.get() || !is_worth_raising_to(now, now)) return false;
  watermark_.raise_by_record(now);
  idled_at_ = now;
  return true;
}

// If more input may come later, this returns the watermark that a live run would have had when the replay began.
Time WatermarkGenerator::watermark_at_end() {
  const std::optional<Time> as_of = context_.environment.settings.input_as_of;
  if (!as_of || source_.kind == SourceNode::Kind::reference_table) return time_after_all;
  if (!planned_.time_based) return time_before_all;
  const bool is_stream = source_.kind == SourceNode::Kind::stream;
  const Duration timeout = source_.idle_timeout.value_or(never);
  const Time quiet_since = held_back(*as_of, timeout);
  // A stream's file may have been cut off at any time, so its age does not show that the stream is quiet.
  is_quiet_ = !input_.traits().is_log
                  ? !is_stream
                  : last_timestamp_.value_or(time_before_all) <= quiet_since &&
                        input_.reader().known_end().value_or(input_.position()) <= input_.position();
  const bool idle = is_quiet_ && !planned_.follows_partitions();
  const Duration delay = !is_stream && source_.max_delay == unlimited ? Duration::zero() : watermark_.limited_delay();
  const Time reached = held_back(std::max(watermark_.front(), idle ? quiet_since : time_before_all), delay);
  return reached >= planned_.read_until ? time_after_all : reached;
}

// Receiving no records is not enough, because the broker may be slow or a transaction may be open. The broker must
// confirm that the partition has no more records.
std::optional<WatermarkGenerator::Silence> WatermarkGenerator::confirmed_silence() const {
  const std::optional<EndProbe> probe = input_.reader().probe_end();
  if (!probe || input_.position() < probe->end_offset) return std::nullopt;
  return Silence{probe->asked_at, probe->asked_at - std::max(last_record_at_, probe->writable_since)};
}

bool WatermarkGenerator::check_idleness() {
  const Environment& environment = context_.environment;
  if (!environment.live() || !planned_.time_based || source_.idle_timeout == never) return false;
  const Duration timeout = *source_.idle_timeout;
  const Time now = environment.clock.now();
  if (now - last_record_at_ < timeout) return false;
  // The commit that follows tells the rest of the group that the partition is quiet.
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
