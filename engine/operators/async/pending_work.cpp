#include <millrace/engine/operators/async/pending_work.hpp>

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <millrace/engine/dead_letter/redrive_reader.hpp>
#include <millrace/engine/operators/async/call_node.hpp>
#include <millrace/engine/operators/async/call_queue.hpp>
#include <millrace/engine/operators/async/call_queue_layout.hpp>
#include <millrace/engine/operators/async/first_copies.hpp>
#include <millrace/engine/recovery/changelog_record.hpp>
#include <millrace/engine/shuffle/frame.hpp>

namespace millrace::detail {
namespace {

PendingWork::Unfinished unfinished_of(const RecordInfo& info) {
  return {owned(info.origin), std::max(info.time, info.watermark)};
}

PendingWork::Unfinished unfinished_of(const DeadLetter& dead_letter) {
  const auto& [topic, partition, offset] = dead_letter.origin;
  if (!dead_letter.record || !dead_letter.record->stored) return {{topic, partition, offset, ""}, time_before_all};
  PendingWork::Unfinished record = unfinished_of(info_of_keyed(stored_in(dead_letter)));
  record.is_called = dead_letter.place.input == after_effect;
  return record;
}

void raise_at(std::vector<std::int64_t>& values, std::int32_t index, std::int64_t value, std::int64_t least) {
  values.resize(std::max<std::size_t>(values.size(), index + 1), least);
  values[index] = std::max(values[index], value);
}

bool is_unread(const std::vector<std::int64_t>& read_up_to, std::int32_t partition, const RawRecord& raw) {
  return partition >= std::ssize(read_up_to) || raw.offset >= read_up_to[partition];
}

// The final contents of one sub-topology's changelog, reduced to the entries that show how far records have got.
struct ChangelogContents {
  ChangelogContents(const Plan& planned, const std::string& changelog, const ReadWhole& read) : plan(planned) {
    read(changelog, [&](std::int32_t task, const RawRecord& raw) { take(changelog, task, raw); });
    std::set<std::string> seen;
    for (const auto& [task, checkpoint] : checkpoints) {
      for (const StoreCheckpoint& store : checkpoint.stores) {
        if (seen.insert(store.name).second) interpret_own_entries(store);
      }
    }
  }

  // Other kinds of store may use the same parts for something else, and only the checkpoints tell a store's kind.
  void interpret_own_entries(const StoreCheckpoint& store) {
    const bool is_queue = is_call_queue(store.typed_signature);
    for (const auto& [entry, bytes] : uninterpreted[store.name]) {
      const auto& [task, key] = entry;
      const StoredValue value(bytes);
      if (key.front() == FirstCopies::part) {
        if (store.typed_signature.kind == FirstCopies::store_kind)
          first_copies[store.name][entry] = FirstCopies::read(key.substr(1), value.object);
      } else if (is_queue && key.front() == CallQueue::fired_part) {
        fired[store.name].insert(entry);
      } else if (is_queue && key.substr(1) == moved_watermark_key) {
        moved_watermarks[store.name] = value.marks[0];
      } else if (is_queue) {
        raise_at(watermarks[store.name], task, value.marks[0], millis(time_before_all));
      }
    }
  }

  void take(const std::string& changelog, std::int32_t task, const RawRecord& raw) {
    if (!is_changelog_record(raw))
      throw Error(fmt::format("topic '{}' has a record that this release cannot read", changelog));
    if (std::optional<Checkpoint> checkpoint = checkpoint_in(raw))
      return void(checkpoints[task] = std::move(*checkpoint));
    const std::optional<std::string_view> bytes = decoders[task].take(raw);
    if (is_fragment_key(*raw.key)) return;
    const std::string store(TaskState::store_of(*raw.key));
    const std::string_view rest = raw.key->substr(store.size() + 1);
    const std::pair entry(task, std::string(rest));
    if (!bytes || bytes->empty()) {
      queued[store].erase(entry);
      partly_sent[store].erase(entry);
      uninterpreted[store].erase(entry);
      return;
    }
    const char part = rest.front();
    const StoredValue value(*bytes);
    if (store.empty()) {
      if (const std::optional<std::int64_t> offset = RedriveReader::offset_in(store, part, value))
        raise_at(redrive_offsets, task, *offset, 0);
    } else if (const std::vector<PendingRecord> records = pending_records(store, part, value); !records.empty()) {
      if (records.front().is_partly_sent) return void(partly_sent[store].insert(entry));
      std::vector<PendingWork::Unfinished>& unfinished = queued[store][entry] = {};
      for (const PendingRecord& record : records)
        unfinished.push_back({record.origin, record.effective_time, CallQueue::is_called(value.marks)});
    } else if (part == CallQueue::fired_part || part == FirstCopies::part ||
               (part == CallQueue::progress_part &&
                (rest.substr(1) == CallQueue::watermark_key || rest.substr(1) == moved_watermark_key))) {
      uninterpreted[store][entry] = *bytes;
    }
  }

  // The store may belong to an earlier version of the program. In that case only its queue can be read.
  [[nodiscard]] std::vector<PendingRecord> pending_records(const std::string& store, char part,
                                                           const StoredValue& value) const {
    const std::optional<std::size_t> node = plan.node_of_store(store);
    return node ? plan.graph().operator_at({*node}).definition->pending_records(part, value)
                : queued_records(part, value);
  }

  const Plan& plan;
  using Key = std::pair<std::int32_t, std::string>;
  std::map<std::int32_t, ChangelogDecoder> decoders;
  std::map<std::int32_t, Checkpoint> checkpoints;
  std::vector<std::int64_t> redrive_offsets;
  /// The maps below are keyed by the store's name.
  std::map<std::string, std::map<Key, std::vector<PendingWork::Unfinished>>> queued;
  std::map<std::string, std::set<Key>> partly_sent;
  std::map<std::string, std::map<Key, std::string>> uninterpreted;
  std::map<std::string, std::set<Key>> fired;
  std::map<std::string, std::map<Key, EffectFence::FirstCopy>> first_copies;
  std::map<std::string, std::vector<std::int64_t>> watermarks;
  std::map<std::string, std::int64_t> moved_watermarks;
};

}  // namespace

// The sources' checkpoints name all the stores that they feed, so the sources' changelogs are read first.
PendingWork::PendingWork(const Plan& plan, const ReadWhole& read) : plan_(plan), read_(read) {
  std::vector<std::string> homes;
  for (const Subtopology& subtopology : plan.subtopologies()) {
    homes.push_back(subtopology.name);
    for (const PlannedInput& input : subtopology.inputs) {
      if (!input.source) repartitions_[input.topic];
    }
  }
  // A source that is now joined with another may have had tasks of its own.
  std::ranges::move(plan.source_topics(), std::back_inserter(homes));
  std::set<std::string> seen;
  for (std::size_t next = 0; next < homes.size(); ++next) {
    if (const auto [name, is_new] = seen.insert(homes[next]); is_new) read_home(*name, homes);
  }
  for (const auto& [topic, read_up_to] : repartitions_) read_frames(topic, read_up_to);
}

void PendingWork::read_home(const std::string& name, std::vector<std::string>& homes) {
  ChangelogContents contents(plan_, plan_.changelog_topic(name), read_);
  moved_watermarks.merge(contents.moved_watermarks);
  std::int32_t tasks = 1;
  for (const auto& [task, checkpoint] : contents.checkpoints) {
    note(checkpoint, homes);
    tasks = std::max(tasks, checkpoint.inputs.at(0).partitions);
  }
  for (const auto& [store, home] : homes_of_stores_) {
    if (home != name) continue;
    if (!contents.partly_sent[store].empty()) {
      throw Error(
          fmt::format("'{}' has stopped amid the pairs of a record in join '{}', so there is no telling which "
                      "have had their effects. Run it until it has caught up",
                      plan_.app_id(), store));
    }
    for (auto& [key, records] : contents.queued[store])
      std::ranges::move(records, std::back_inserter(unfinished[store]));
    for (const auto& [task, key] : contents.fired[store]) fired[store].insert(CallQueue::read_fired(key.substr(1)));
    for (auto& [key, copy] : contents.first_copies[store]) first_copies[store].push_back(std::move(copy));
    raise_at(watermarks[store] = contents.watermarks[store], tasks - 1, millis(time_before_all),
             millis(time_before_all));
  }
  read_resent(name, contents.redrive_offsets);
}

// A reset writes checkpoints too, but without watermarks.
void PendingWork::note(const Checkpoint& checkpoint, std::vector<std::string>& homes) {
  for (const InputCheckpoint& input : checkpoint.inputs) {
    has_run |= !input.watermarks.empty();
    raise_at(input.upstream.empty() ? offsets[{input.topic, input.topic_id}] : repartitions_[input.topic],
             input.partition, input.offset, 0);
    if (!input.upstream.empty()) homes.push_back(input.upstream);
  }
  for (const StoreCheckpoint& store : checkpoint.stores) {
    if (!store.dropped && homes_of_stores_.emplace(store.name, store.home).second) homes.push_back(store.home);
  }
}

void PendingWork::read_frames(const std::string& topic, const std::vector<std::int64_t>& read_up_to) {
  read_(topic, [&](std::int32_t task, const RawRecord& raw) {
    if (!is_unread(read_up_to, task, raw)) return;
    FrameReader frame(raw.value.value_or(""));
    while (const FrameReader::Item* item = frame.next()) {
      if (item->kind == FrameReader::Item::Kind::record) unfinished[topic].push_back(unfinished_of(item->info));
    }
  });
}

void PendingWork::read_resent(const std::string& home, const std::vector<std::int64_t>& read_up_to) {
  read_(plan_.resent_topic(home), [&](std::int32_t task, const RawRecord& raw) {
    if (!is_unread(read_up_to, task, raw)) return;
    const std::optional<DeadLetter> dead_letter = read_dead_letter(raw.value.value_or(""), plan_.app_id());
    if (dead_letter) unfinished[dead_letter->place.name].push_back(unfinished_of(*dead_letter));
  });
}

void PendingWork::read_dead_letters(const IdOfTopic& id_of) {
  list_dead_letters(plan_, read_, id_of, [&](const ListedDeadLetter& dead) {
    if (dead.status != ListedDeadLetter::Status::waiting) return;
    unfinished[dead.dead_letter.place.name].emplace_back(unfinished_of(dead.dead_letter)).is_dead = true;
  });
}

}  // namespace millrace::detail
