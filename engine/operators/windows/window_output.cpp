// Two parts of a window's store hold the retained results:
//
//   'k'  key: the record's key, then the window's end, sortable; marks: the window's start, and the number of
//        `spilled_counts`; object: a string, those counts as signed varints and then the accumulator in the stored
//        format
//   'r'  key: the window's end, sortable, then the record's key. This part lists the results in order of expiry
//
// A correction is a series of entries of 'k'. Each is its key as bytes, and then the byte 0 to erase it, or the byte 1,
// its two marks as signed varints, and its object as bytes.
#include <millrace/engine/operators/windows/window_output.hpp>

#include <fmt/format.h>

#include <millrace/codec/binary/stored.hpp>
#include <millrace/core/log.hpp>
#include <millrace/engine/context/rethrow.hpp>
#include <millrace/engine/operators/windows/grid.hpp>
#include <millrace/state/task_state.hpp>

namespace millrace::detail {
namespace {

std::string by_key(std::string_view by_end) {
  return std::string(by_end.substr(wire::sortable_size)).append(by_end.substr(0, wire::sortable_size));
}

}  // namespace

void visit_all(Store& store, const std::function<void(Entry&)>& visit) {
  constexpr std::size_t stretch_bytes = std::size_t{1} << 20;
  for (std::optional<std::string> from = ""; from;) {
    store.shrink(0);
    Store::Cursor cursor = store.scan(*from);
    while (cursor.entry() != nullptr) {
      visit(*cursor.entry());
      cursor.next();
      if (store.cached().bytes() > stretch_bytes) break;
    }
    from = cursor.entry() != nullptr ? std::optional<std::string>(cursor.entry()->key()) : std::nullopt;
  }
}

void RetainedEntry::append_to(std::string& correction) const {
  wire::append_bytes(key, correction);
  correction.push_back(object ? 1 : 0);
  if (!object) return;
  for (const std::int64_t mark : marks) wire::append_signed(mark, correction);
  wire::append_bytes(*object, correction);
}

RetainedEntry RetainedEntry::read(wire::Reader& correction) {
  RetainedEntry entry{std::string(correction.bytes())};
  if (correction.byte() == 0) return entry;
  for (std::int64_t& mark : entry.marks) mark = correction.signed_varint();
  entry.object = correction.bytes();
  return entry;
}

RetainedResult::RetainedResult(const std::array<std::int64_t, 2>& marks, std::string_view object) {
  wire::Reader reader(object);
  while (std::ssize(spilled) < marks[1]) spilled.push_back(reader.signed_varint());
  accumulator = reader.rest();
}

WindowOutput::WindowOutput(TaskContext& context, const WindowedAggregate& aggregate, std::optional<Duration> retention,
                           Operator& owner)
    : aggregate_(aggregate),
      owner_(owner),
      counters_(context.counters),
      retention_(retention),
      environment_(context.environment),
      retained_(context.state.open(aggregate.name, retained_part, object_type<std::string>(), Store::Keep::cold)),
      expiries_(context.state.open(aggregate.name, 'r', object_type<std::monostate>(), Store::Keep::cold)) {}

void WindowOutput::withhold_partial(const Advance& advance) {
  if (advance.whole_from > whole_from_) {
    whole_from_ = advance.whole_from;
    if (whole_from_ >= Advance::never_whole) {
      throw SystemFault(fmt::format(
          "no window of store '{}' can be whole: it follows a join with an unlimited bound, and the first records of "
          "that join's input are not read. Limit the bound, or read the input from its start. For results that may "
          "lack records, pass --allow-partial",
          aggregate_.name));
    }
    const WindowShape& shape = aggregate_.shape;
    Time until = whole_from_ + shape.size + shape.gap;
    if (shape.takes_results) {
      until = whole_from_;
    } else if (shape.on_grid()) {
      const Grid grid(shape);
      until = time_at(grid.end_of(grid.holding(whole_from_ - Duration(1)).last));
    }
    withheld_until_ = std::max(withheld_until_, until);
  }
  advance.whole_from = withheld_until_;
}

void WindowOutput::send_final(std::string_view key, WindowBounds bounds, const void* accumulator) {
  if (!aggregate_.is_given_whole(bounds)) return;
  if (is_partial(bounds)) {
    if (aggregate_.shape.is_session) withheld_until_ = std::max(withheld_until_, bounds.end + Duration(1));
    return note_partial_result(counters_, aggregate_.name, needed_from(bounds), whole_from_);
  }
  send(0, key, bounds, true, accumulator);
  if (environment_.queried() || settings_.collect) retain(key, bounds, accumulator);
}

void WindowOutput::retain(std::string_view key, WindowBounds bounds, const void* accumulator) {
  if (!retention_) return;
  retained_key_.clear();
  wire::append_sortable(millis(bounds.end), retained_key_);
  retained_key_.append(key);
  if (settings_.collect) {
    RetainedEntry result{by_key(retained_key_)};
    encode(bounds, accumulator, result.marks, result.object.emplace());
    return settings_.collect(aggregate_.name, result);
  }
  Entry& entry = retained_entry(retained_key_);
  encode(bounds, accumulator, entry.marks, entry.as<std::string>());
}

Entry& WindowOutput::retained_entry(std::string_view by_end) {
  expiries_.update(by_end);
  if (by_end < oldest_) oldest_ = by_end;
  return retained_.update(by_key(by_end));
}

void WindowOutput::encode(WindowBounds bounds, const void* accumulator, std::array<std::int64_t, 2>& marks,
                          std::string& object) const {
  const std::vector<std::int64_t> spilled = spilled_counts(aggregate_.aggregator->traits().collections, accumulator);
  marks = {millis(bounds.start), std::ssize(spilled)};
  object.clear();
  for (const std::int64_t count : spilled) wire::append_signed(count, object);
  append_stored(aggregate_.aggregator->layout(), accumulator, object);
}

// An erased result keeps its place in `expiries_`, which `expire` allows for.
void WindowOutput::correct(std::string_view correction) {
  for (wire::Reader reader(correction); retention_ && !reader.done();) {
    RetainedEntry result = RetainedEntry::read(reader);
    const std::string_view key = group_of(result.key);
    if (result.object) {
      Entry& entry = retained_entry(result.key.substr(key.size()).append(key));
      entry.marks = result.marks;
      entry.as<std::string>() = *std::move(result.object);
    } else if (Entry* entry = retained_.find(result.key)) {
      retained_.erase(*entry);
    }
  }
}

void WindowOutput::list_retained(const WindowStore::Visit& visit) {
  Scratch accumulator(*aggregate_.aggregator);
  visit_all(retained_, [&](Entry& entry) {
    const RetainedResult result(entry.marks, entry.as<std::string>());
    read_stored(aggregate_.aggregator->layout(), result.accumulator, accumulator.get(),
                aggregate_.aggregator->initial());
    set_spilled_counts(aggregate_.aggregator->traits().collections, result.spilled, accumulator.get());
    const std::string_view key = group_of(entry.key());
    const WindowBounds bounds{time_at(entry.marks[0]), time_at(wire::get_sortable(entry.key(), key.size()))};
    visit({StoredWindow::Kind::retained, key, bounds, bounds.start, false, accumulator.get()});
  });
}

void WindowOutput::send_early(std::string_view key, WindowBounds bounds, const void* accumulator) {
  if (!is_partial(bounds)) send(0, key, bounds, false, accumulator);
}

void WindowOutput::retract(std::string_view key, WindowBounds bounds) {
  if (!is_partial(bounds)) send(1, key, bounds, false, nullptr);
}

void WindowOutput::send(int output, std::string_view key, WindowBounds bounds, bool final, const void* accumulator) {
  const Time time = aggregate_.shape.on_grid() ? bounds.end - Duration(1) : bounds.end;
  RecordInfo info{.time = time, .watermark = time, .origin = {aggregate_.name, 0, millis(bounds.start), key}};
  // Each result needs an origin of its own, and cumulating windows share their start.
  if (aggregate_.shape.cumulates()) {
    wire::append_sortable(millis(bounds.end), branch_.assign(key));
    info.origin.branch = branch_;
  }
  thread_progress.beat();
  try {
    aggregate_.aggregator->send(owner_.outlet(output), info, key, bounds, final, accumulator);
  } catch (...) {
    rethrow(key, bounds);
  }
}

void WindowOutput::rethrow(std::string_view key, WindowBounds bounds) const {
  rethrow_about(fmt::format("store '{}', key {}, window from {} to {}", aggregate_.name,
                            aggregate_.aggregator->show_key(key), to_string(bounds.start), to_string(bounds.end)));
}

Time WindowOutput::due_at() const {
  return held_back(time_at(wire::get_sortable(oldest_)), -retention_.value_or(Duration::zero()));
}

void WindowOutput::expire(const Advance& advance) {
  if (advance.watermark == time_after_all && !environment_.live()) return;  // Keep them for the replay's report.
  const Time horizon = held_back(advance.watermark, retention_.value_or(Duration::zero()));
  const auto expired = [&] { return time_at(wire::get_sortable(oldest_)) < horizon; };
  if (!expired()) return;
  for (Store::Cursor cursor = expiries_.scan(oldest_); cursor.entry() != nullptr; cursor.next()) {
    oldest_ = cursor.entry()->key();
    if (!expired() || advance.effort == 0) return;
    --advance.effort;
    if (Entry* result = retained_.find(by_key(oldest_))) retained_.erase(*result);
    expiries_.erase(*cursor.entry());
  }
  oldest_.assign(wire::sortable_size, '\xff');
}

void note_closed_window(Counters& counters, std::string_view store) {
  if (!log::worth_repeating(++counters.late)) return;
  log::warning(fmt::format(
      "store '{}' dropped input that was admitted under a longer allowed_lateness than the one which closed its window",
      store));
}

}  // namespace millrace::detail
