// The store has these parts. Numbers and times in their keys are in the sortable encoding.
//
//   'q'  The records. Key: the record's number. Marks: how many of its calls have failed, and the number of the next
//        record in its key queue (0 if it is the last, -1 if it is in no key queue, -2 if it needs no call).
//        Object: a string that holds the keyed record (engine/graph/packed_record.cpp).
//   'l'  The key queues. Key: a record key. Marks: the number of the last record in the queue.
//   'd'  The records that await their turn. Key: the time at which the record is due, then its number.
//   'c'  The records that are being called. Key: the record's number.
//   'a'  All records by time. Key: the record's effective time, then its number.
//   'E'  The records that have had their effect ahead of the watermark. Key: the effective time, then the origin.
//   'p'  Progress. Under the key "count", the marks are the last number given out and the count of untried records.
//        Under the key "watermark", the first mark is the watermark of the input.
#include <millrace/engine/operators/async/call_queue.hpp>

#include <variant>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/engine/graph/packed_record.hpp>
#include <millrace/engine/graph/stored_value.hpp>
#include <millrace/engine/operators/async/call_queue_layout.hpp>

namespace millrace::detail {
namespace {

constexpr std::size_t failures_mark = 0;
constexpr std::size_t next_mark = 1;
constexpr std::int64_t in_no_key_queue = -1;
constexpr std::int64_t needs_no_call = -2;
constexpr std::string_view count_key = "count";

std::string numbered(CallQueue::Number number) {
  std::string key;
  wire::append_sortable(number, key);
  return key;
}

std::string numbered_at(Time time, CallQueue::Number number) { return numbered(millis(time)) + numbered(number); }

std::string_view key_queue_of(std::string_view keyed) { return wire::Reader(keyed).bytes(); }

// The numbers of each old task's records come after those of the tasks before it.
void move_queued_calls(StoreMove& move) {
  for (const std::string_view key : {CallQueue::watermark_key, moved_watermark_key}) {
    if (const std::optional<std::string> mark = move.old_entry(move.old_task(), CallQueue::progress_part, key))
      put_if_higher(move, 0, CallQueue::progress_part, moved_watermark_key, *mark);
  }
  const std::int64_t shift = move.counter("last number");
  const auto untried_in = [](std::int32_t task) { return "untried in " + std::to_string(task); };
  const auto task_of = [&](CallQueue::Number number) {
    const std::optional<std::string> record = move.old_entry(move.old_task(), queue_part, numbered(number));
    if (!record) move.refuse("it has lost a record that waits for its call");
    return move.task_for_record(StoredValue(*record).text());
  };
  move.scan(queue_part, "", [&](std::string_view key, std::string_view value) {
    StoredValue record(value);
    const std::int32_t task = move.task_for_record(record.text());
    if (record.marks[next_mark] > 0) record.marks[next_mark] += shift;
    if (record.marks[failures_mark] == 0) ++move.counter(untried_in(task));
    move.put(task, queue_part, numbered(wire::get_sortable(key) + shift), entry_value(record.marks, record.object));
  });
  for (const char part : {'d', 'c', 'a'}) {
    move.scan(part, "", [&](std::string_view key, std::string_view value) {
      const CallQueue::Number number = wire::get_sortable(key, group_of(key).size());
      move.put(task_of(number), part, std::string(group_of(key)) + numbered(number + shift), value);
    });
  }
  move.scan('l', "", [&](std::string_view key, std::string_view value) {
    const StoredValue last(value);
    const std::int32_t task = task_of(last.marks[0]);
    if (move.new_entry(task, 'l', key))
      move.refuse("calls for one key wait in two tasks. Let the old application finish them, and export again");
    move.put(task, 'l', key, entry_value({last.marks[0] + shift, 0}, last.object));
  });

  const std::optional<std::string> count = move.old_entry(move.old_task(), CallQueue::progress_part, count_key);
  if (!count) return;
  const StoredValue counts(*count);
  const std::int64_t last = move.counter("last number") += counts.marks[0];
  for (std::int32_t task = 0; task < move.new_tasks(); ++task)
    move.put(task, CallQueue::progress_part, count_key,
             entry_value({last, move.counter(untried_in(task))}, counts.object));
}

}  // namespace

// Every task gets all results that have had their effects ahead of the watermark, because those are stored without
// keys.
StateLayout call_queue_layout(const ObjectType& keys) {
  return {.keys = &keys,
          .rules = lowest_everywhere({CallQueue::progress_part}, std::string(CallQueue::watermark_key)) +
                   PartRules{{"qldca", move_queued_calls}} + highest_everywhere({CallQueue::fired_part}),
          .fits_any_task = true,
          .orders_by_key = true};
}

CallQueue::CallQueue(TaskState& state, const std::string& name)
    : records_(state.open(name, queue_part, object_type<std::string>())),
      key_queues_(state.open(name, 'l', object_type<std::monostate>())),
      calls_(state.open(name, 'c', object_type<std::monostate>())),
      progress_(state.open(name, progress_part, object_type<std::monostate>())),
      due_(state.open(name, 'd', object_type<std::monostate>())),
      effective_times_(state.open(name, 'a', object_type<std::monostate>())),
      fired_(state, name, fired_part) {
  for (Store::Cursor cursor = calls_.scan(""); cursor.entry() != nullptr; cursor.next()) {
    const Number number = wire::get_sortable(cursor.entry()->key());
    calling_[number] = static_cast<std::int32_t>(record(number).marks[failures_mark]) + 1;
  }
}

Entry& CallQueue::record(Number number) { return *records_.find(numbered(number)); }

void CallQueue::add(const std::string& keyed, Time effective_time, bool in_key_order, Time now) {
  auto& [last, untried] = progress_.update(count_key).marks;
  const Number number = ++last;
  ++untried;
  Entry& entry = records_.update(numbered(number));
  entry.as<std::string>() = keyed;
  entry.marks[next_mark] = in_key_order ? 0 : in_no_key_queue;
  effective_times_.add(numbered_at(effective_time, number));
  const Number ahead = in_key_order ? std::exchange(key_queues_.update(key_queue_of(keyed)).marks[0], number) : 0;
  if (ahead == 0) {
    due_.add(numbered_at(now, number));
  } else {
    records_.update(numbered(ahead)).marks[next_mark] = number;
  }
}

void CallQueue::add_called(const std::string& keyed, Time effective_time, Time now) {
  add(keyed, effective_time, false, now);
  records_.update(numbered(last_added())).marks[next_mark] = needs_no_call;
}

bool CallQueue::is_called(const std::array<std::int64_t, 2>& marks) { return marks[next_mark] == needs_no_call; }

CallQueue::Number CallQueue::last_added() {
  const Entry* count = progress_.find(count_key);
  return count != nullptr ? count->marks[0] : 0;
}

std::int64_t CallQueue::untried() {
  const Entry* count = progress_.find(count_key);
  return count != nullptr ? count->marks[1] : 0;
}

CallQueue::Number CallQueue::first_due() { return wire::get_sortable(due_.front().key(), wire::sortable_size); }

void CallQueue::begin_first_due() {
  const Number number = first_due();
  due_.pop();
  calls_.update(numbered(number));
  calling_[number] = static_cast<std::int32_t>(record(number).marks[failures_mark]) + 1;
}

void CallQueue::end_call(Number number) {
  calls_.erase(*calls_.find(numbered(number)));
  if (calling_.extract(number).mapped() == 1) --progress_.update(count_key).marks[1];
}

void CallQueue::leave_key_queue(Number number, Time now) {
  Entry& entry = records_.update(numbered(number));
  const Number next = std::exchange(entry.marks[next_mark], in_no_key_queue);
  if (next > 0) due_.add(numbered_at(now, next));
  if (next == 0) key_queues_.erase(*key_queues_.find(key_queue_of(entry.as<std::string>())));
}

void CallQueue::retry(Number number, Time due, bool keep_key_order, Time now) {
  end_call(number);
  if (!keep_key_order) leave_key_queue(number, now);
  ++records_.update(numbered(number)).marks[failures_mark];
  due_.add(numbered_at(due, number));
}

void CallQueue::remove(Number number, Time effective_time, Time now) {
  end_call(number);
  leave_key_queue(number, now);
  records_.erase(record(number));
  effective_times_.erase(numbered_at(effective_time, number));
}

void CallQueue::note_fired(const Origin& origin, Time effective_time) {
  std::string id;
  append_origin(origin, id);
  fired_.set(effective_time, id);
}

OwnedOrigin CallQueue::read_fired(std::string_view key) {
  OwnedOrigin origin;
  read_ordered(type_of<OwnedOrigin>(), key.substr(wire::sortable_size), &origin);
  return origin;
}

Time CallQueue::pass(Time watermark, std::size_t& effort) {
  const Entry* noted = progress_.find(watermark_key);
  if (watermark > (noted != nullptr ? time_at(noted->marks[0]) : time_before_all))
    progress_.update(watermark_key).marks[0] = millis(watermark);
  const Time passed = effective_times_.first_before(watermark);
  fired_.fire_before(passed, effort, [](Time, std::string_view) {});
  return passed;
}

void CallQueue::close_cursor() {
  due_.close_cursor();
  effective_times_.close_cursor();
}

}  // namespace millrace::detail
