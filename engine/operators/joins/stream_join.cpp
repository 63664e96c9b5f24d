// Each record gets a number as it arrives, and is paired with the other side's records that arrived before it. The
// parts of the store:
//
//   'l', 'r'  key: the record's key, then its time and its number, sortable; marks: 1 if the record has been paired;
//             object: a string, the packed record
//   'c'       timers after which a record can no longer be paired. The id is the record's side as a byte, then its key
//             in 'l' or 'r'
//   'e'       loose timers with the same ids, for the records that give no result when they expire
//   'm'       records with more pairs than fit in one step. Key: the same id; object: a string, the key on the other
//             side at which to continue
//   'p'       one entry, with an empty key; marks: the next number
#include <algorithm>

#include <fmt/format.h>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/engine/context/context.hpp>
#include <millrace/engine/context/rethrow.hpp>
#include <millrace/engine/graph/packed_record.hpp>
#include <millrace/engine/operators/joins/join.hpp>
#include <millrace/engine/operators/joins/join_keys.hpp>
#include <millrace/engine/operators/timers/loose_timers.hpp>
#include <millrace/engine/operators/timers/timers.hpp>

namespace millrace::detail {
namespace {

constexpr char unfinished_pairs_part = 'm';

class StreamJoin final : public Operator {
 public:
  StreamJoin(TaskContext& context, const Join& join, JoinBounds bounds, const JoinSides& sides)
      : join_(join),
        keys_(context, sides),
        counters_(context.counters),
        sides_{Side{open_side(context, join, 'l'), join.left, Unpacked(join.left), bounds.before, bounds.after,
                    join.kind != JoinKind::inner},
               Side{open_side(context, join, 'r'), join.right, Unpacked(join.right), bounds.after, bounds.before,
                    join.kind == JoinKind::outer}},
        expiries_(context.state, join.name, 'c'),
        cleanups_(context.state, join.name, 'e', longest_limited(bounds) / 32),
        unfinished_(context.state.open(join.name, unfinished_pairs_part, object_type<std::string>())),
        progress_(context.state.open(join.name, 'p', object_type<std::monostate>())),
        key_object_(join.keys) {
    for (const Side& side : sides_)
      holds_back_ = std::max(holds_back_, side.keeps_unpaired ? side.later : Duration::zero());
  }

  void receive(const Record& record, int input) override {
    Side& side = sides_[input];
    id_.assign(1, static_cast<char>(input));
    append_ordered(join_.keys.layout(), record.key, id_);
    if (!record.info.has_key || !keys_.can_match(std::string_view(id_).substr(1), input)) {
      RecordInfo info = record.info;
      info.watermark = info.time;
      return side.keeps_unpaired ? send_unpaired({info, record.key, record.value}, input == 0) : void();
    }
    from_.assign(id_, 1);
    wire::append_sortable(millis(held_back(record.info.time, side.earlier)), from_);
    wire::append_sortable(millis(record.info.time), id_);
    wire::append_sortable(progress_.update("").marks[0]++, id_);

    Entry& entry = side.records.update(std::string_view(id_).substr(1));
    pack(record, side.values.layout(), packed_);
    entry.as<std::string>() = packed_;
    std::size_t effort = pairs_on_arrival;
    const bool done = pair(record, input, entry, effort);
    if (may_end_unpaired(side, entry)) {
      expiries_.set(record.info.time + side.later, id_);
    } else if (side.later != unlimited) {
      cleanups_.set(record.info.time + side.later, id_);
    }
    if (done) return;
    unfinished_.update(id_).as<std::string>() = from_;
    first_unfinished_ = std::min(first_unfinished_.value_or(id_), id_);
  }

  Time advance(const Advance& advance) override {
    whole_from_ = advance.whole_from;
    // A pair has the time of its later record, and the earlier record may be from before the input was complete.
    advance.look_back(std::max(sides_[0].earlier, sides_[0].later));
    if (!finish_pairs(advance.effort)) return time_before_all;
    const Time expired =
        expiries_.fire_before(advance.watermark, advance.effort, [this](Time, std::string_view id) { expire(id); });
    const Time cleaned = cleanups_.fire_before(advance.watermark, advance.effort, [this](auto ids) { clean_up(ids); });
    return held_back(std::min(expired, cleaned), holds_back_);
  }

  [[nodiscard]] Time due_at() const override { return std::min(expiries_.due_at(), cleanups_.due_at()); }

 private:
  static constexpr std::size_t pairs_on_arrival = 32;
  static constexpr std::size_t tail_size = 2 * wire::sortable_size;

  struct Side {
    Store& records;
    const ObjectType& values;
    Unpacked unpacked;
    /// How far before and after one of this side's records a partner may be.
    Duration earlier;
    Duration later;
    bool keeps_unpaired;
  };

  static Store& open_side(TaskContext& context, const Join& join, char part) {
    return context.state.open(join.name, part, object_type<std::string>(), Store::Keep::hot, tail_size);
  }

  static Duration longest_limited(JoinBounds bounds) {
    const auto limited = [](Duration bound) { return bound == unlimited ? Duration::zero() : bound; };
    return std::max(limited(bounds.before), limited(bounds.after));
  }

  static std::string_view record_key(const Entry& entry) { return entry.key().substr(0, entry.key_size - tail_size); }
  static Time time_of(const Entry& entry) {
    return time_at(wire::get_sortable(entry.key(), entry.key_size - tail_size));
  }
  static std::int64_t number_of(const Entry& entry) {
    return wire::get_sortable(entry.key(), entry.key_size - wire::sortable_size);
  }

  static bool may_end_unpaired(const Side& side, const Entry& entry) {
    return side.keeps_unpaired && entry.marks[0] == 0;
  }

  static void note_paired(Side& side, Entry& entry) {
    if (!may_end_unpaired(side, entry)) return;
    side.records.will_change(entry);
    entry.marks[0] = 1;
  }

  // Pairs a record with the other side's records, starting at `from_`. If the effort runs out, sets `from_` to the next
  // of those records and returns false.
  bool pair(const Record& record, int input, Entry& own, std::size_t& effort) {
    Side& side = sides_[input];
    Side& other = sides_[1 - input];
    const Time last = side.later == unlimited ? time_after_all : record.info.time + side.later;
    for (Store::Cursor cursor = other.records.scan(from_, record_key(own).size()); cursor.entry() != nullptr;
         cursor.next()) {
      Entry& found = *cursor.entry();
      if (time_of(found) > last) break;
      if (effort == 0) {
        from_ = found.key();
        return false;
      }
      --effort;
      if (number_of(found) > number_of(own)) continue;
      note_paired(side, own);
      note_paired(other, found);
      other.unpacked.read(found.as<std::string>());
      const Record partner{other.unpacked.info, record.key, other.unpacked.value};
      input == 0 ? send_pair(record, partner) : send_pair(partner, record);
    }
    return true;
  }

  void send_pair(const Record& left, const Record& right) {
    RecordInfo info = left.info;
    info.time = info.watermark = std::max(left.info.time, right.info.time);
    append_origin(right.info.origin, branch_.assign(left.info.origin.branch));
    info.origin.branch = branch_;
    join_.combine(outlet(), info, left.key, left.value, right.value);
  }

  // Unpacks a stored record and calls `act` with it. An error is rethrown with the record's origin.
  template <class Act>
  void with_record(Side& side, Entry& entry, const Act& act) {
    read_ordered(join_.keys.layout(), record_key(entry), key_object_.get());
    side.unpacked.read(entry.as<std::string>());
    side.unpacked.info.watermark = side.unpacked.info.time;
    thread_progress.beat();
    try {
      act(Record{side.unpacked.info, key_object_.get(), side.unpacked.value});
    } catch (...) {
      rethrow_about(fmt::format("store '{}', the record from {}", join_.name, name_record(side.unpacked.info)));
    }
  }

  // Returns false if the effort ran out first.
  bool finish_pairs(std::size_t& effort) {
    if (!first_unfinished_) return true;
    for (Store::Cursor cursor = unfinished_.scan(*first_unfinished_); cursor.entry() != nullptr; cursor.next()) {
      Entry& work = *cursor.entry();
      first_unfinished_ = work.key();
      const int input = work.key()[0] == 0 ? 0 : 1;
      Entry& own = *sides_[input].records.find(work.key().substr(1));
      from_ = work.as<std::string>();
      bool done = false;
      with_record(sides_[input], own, [&](const Record& record) { done = pair(record, input, own, effort); });
      if (!done) {
        unfinished_.will_change(work);
        work.as<std::string>() = from_;
        return false;
      }
      unfinished_.erase(work);
    }
    first_unfinished_.reset();
    return true;
  }

  void send_unpaired(const Record& record, bool is_left) {
    join_.combine(outlet(), record.info, record.key, is_left ? record.value : nullptr,
                  is_left ? nullptr : record.value);
  }

  void expire(std::string_view id) {
    const bool is_left = id[0] == 0;
    Side& side = sides_[is_left ? 0 : 1];
    Entry& entry = *side.records.find(id.substr(1));
    if (may_end_unpaired(side, entry)) {
      // The record's partner may be among the records that were never read.
      if (const Time needed_from = time_of(entry) - side.earlier; needed_from < whole_from_) {
        note_partial_result(counters_, join_.name, needed_from, whole_from_);
      } else {
        with_record(side, entry, [&](const Record& record) { send_unpaired(record, is_left); });
      }
    }
    side.records.erase(entry);
  }

  void clean_up(std::span<const std::string_view> ids) {
    for (const std::string_view id : ids) sides_[id[0] == 0 ? 0 : 1].records.cached().prefetch(HashedKey(id.substr(1)));
    for (const std::string_view id : ids) expire(id);
  }

  Join join_;
  JoinKeys keys_;
  Counters& counters_;
  std::array<Side, 2> sides_;
  Timers expiries_;
  LooseTimers cleanups_;
  Store& unfinished_;
  Store& progress_;
  Duration holds_back_{};
  Time whole_from_ = time_before_all;
  /// No unfinished record has a lower id. Has no value if all records are finished.
  std::optional<std::string> first_unfinished_ = "";
  Scratch key_object_;
  std::string id_;
  std::string from_;
  std::string packed_;
  std::string branch_;
};

// Returns the records needed for these results. A pair has the time of its later record, and a record's partners may
// lie before or after it.
TimeRange records_behind_pairs(JoinBounds bounds, const TimeRange& results) {
  const Duration span = std::max(bounds.before, bounds.after);
  if (span == unlimited) return {time_before_all, results.to, std::max(results.to, results.until)};
  const Time to = shifted(results.to, span);
  return {shifted(results.from, -span), to, std::max(to, results.until)};
}

class StreamJoinDefinition final : public OperatorDefinition {
 public:
  StreamJoinDefinition(Join join, JoinBounds bounds, JoinSides sides)
      : join_(std::move(join)), bounds_(bounds), sides_(std::move(sides)) {}

  [[nodiscard]] std::unique_ptr<Operator> make(TaskContext& context, const OperatorNode& /*node*/) const override {
    return std::make_unique<StreamJoin>(context, join_, bounds_, sides_);
  }

  [[nodiscard]] RangeInput input_for(const OperatorNode& /*node*/, const RangeRequest& request) const override {
    return {records_behind_pairs(bounds_, request.results), records_within(request.results)};
  }

  [[nodiscard]] std::optional<PendingRecord> pending_record(char part, const StoredValue& /*value*/) const override {
    return part == unfinished_pairs_part ? std::optional(PendingRecord{.is_partly_sent = true}) : std::nullopt;
  }

 private:
  Join join_;
  JoinBounds bounds_;
  JoinSides sides_;
};

}  // namespace

Edge add_stream_join(Graph& graph, Edge left, Edge right, const Join& join, JoinBounds bounds) {
  for (const auto& [side, bound] : {std::pair("before", bounds.before), std::pair("after", bounds.after)}) {
    if (bound != unlimited) {
      check_duration(fmt::format("the bound '{}' of join '{}'", side, join.name), bound);
    } else if (join.kind != JoinKind::inner) {
      throw SetupError(
          fmt::format("join '{}' gives the records that find no partner, so its bounds must be limited", join.name));
    }
  }
  const std::string span =
      fmt::format(", from {} before to {} after", to_string(bounds.before), to_string(bounds.after));
  StoreDescription store = join.store("stream");
  store.signature.parameters = {{"before", to_string(bounds.before)}, {"after", to_string(bounds.after)}};
  store.summary += span;
  const JoinSides sides(graph, join.name, join.keys, left, right);
  return graph.add({join.label("stream") + " " + join.name + span,
                    {join.partition(graph, left, 0), join.partition(graph, right, 1)},
                    OperatorNode{.definition = std::make_shared<StreamJoinDefinition>(join, bounds, sides),
                                 .stores = {store},
                                 .time_based = true,
                                 .emits_only_for_records = join.kind == JoinKind::inner,
                                 .withholds_partial = true,
                                 .needs_keys = true,
                                 .keyless_inputs = join.keyless_sides(),
                                 .pairs_origins = true}});
}

}  // namespace millrace::detail
