// Each entry is a batch of timers. The key is the batch's time, sortable, and then its first id. The object is a string
// of the other ids, each written by `wire::append_bytes`.
#include <millrace/engine/operators/timers/loose_timers.hpp>

#include <algorithm>

#include <millrace/engine/graph/stored_value.hpp>
#include <millrace/engine/operators/timers/queue_layout.hpp>

namespace millrace::detail {

LooseTimers::LooseTimers(TaskState& state, std::string_view name, char part, Duration slack)
    : store_(state.open(name, part, object_type<std::string>())), queue_(store_), step_(slack.count() + 1) {}

void LooseTimers::set(Time time, std::string_view id) {
  const std::int64_t steps = millis(time) / step_ + (millis(time) % step_ > 0 ? 1 : 0);
  const Time due = time_at(steps * step_);
  std::string& batch = recent_[static_cast<std::uint64_t>(steps) % recent_.size()];
  if (has_room(batch) && TimeQueue::time_of(batch) == due) {
    wire::append_bytes(id, queue_.add(batch).as<std::string>());
  } else {
    queue_.add(TimeQueue::key_at(due, batch).append(id));
  }
}

// A committed batch takes no more timers, because the whole batch would be written to the changelog again.
bool LooseTimers::has_room(std::string_view batch) const {
  constexpr std::size_t most_bytes = 1536;
  Entry* entry = store_.cached().find(batch);
  return entry != nullptr && !entry->logged && entry->as<std::string>().size() < most_bytes;
}

Time LooseTimers::fire_before(Time limit, std::size_t& effort, const Fire& fire) {
  Time first = queue_.first_before(limit);
  for (; first < limit && effort > 0; first = queue_.first_before(limit)) {
    Entry& batch = queue_.front();
    ids_.assign(1, batch.key().substr(wire::sortable_size));
    for (wire::Reader others(batch.as<std::string>()); !others.done();) ids_.push_back(others.bytes());
    effort -= std::min(effort, ids_.size());
    fire(ids_);
    queue_.pop();
  }
  queue_.close_cursor();
  return first;
}

PartRules loose_timer_part(char part, std::size_t skipped) {
  const auto move_batches = [part, skipped](StoreMove& move) {
    move.scan(part, "", [&](std::string_view key, std::string_view value) {
      // Each new task's batch, as its first id and its other ids.
      std::map<std::int32_t, std::pair<std::string_view, std::string>> shares;
      const auto add = [&](std::string_view id) {
        const auto [share, is_first] = shares.try_emplace(move.task_for(id.substr(skipped)), id, "");
        if (!is_first) wire::append_bytes(id, share->second.second);
      };
      add(key.substr(wire::sortable_size));
      const std::string others = StoredValue(value).text();
      for (wire::Reader reader(others); !reader.done();) add(reader.bytes());
      for (const auto& [task, share] : shares)
        move.put(task, part, std::string(key.substr(0, wire::sortable_size)).append(share.first),
                 text_value(share.second));
    });
  };
  return {{{part}, move_batches}};
}

}  // namespace millrace::detail
