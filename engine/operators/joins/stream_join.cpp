// Each record gets a number as it arrives, and is paired with the other side's records that arrived before it. The
// parts of the store:
//
//   'S'       the records of both sides that only wait for partners (engine/operators/segments/indexed_log.cpp). The
//             value is: byte side, signed time, signed number, the packed record
//   'l', 'r'  all other records: those that may give a result without a partner, those of 'm', and those for which 'S'
//             has no room. Key: the record's key, then its time and its number, sortable; marks: 1 if the record has
//             been paired; object: a string, the packed record
//   'c'       timers after which a record can no longer be paired. The id is the record's side as a byte, then its key
//             in 'l' or 'r'
//   'e'       loose timers with the same ids, for the records that give no result when they expire
//   'm'       records with more pairs than fit in one step. Key: the same id; object: a string, the key on the other
//             side at which to continue
//   'p'       one entry, with an empty key; marks: the next number
#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/engine/context/context.hpp>
#include <millrace/engine/context/rethrow.hpp>
#include <millrace/engine/graph/packed_record.hpp>
#include <millrace/engine/operators/joins/join.hpp>
#include <millrace/engine/operators/joins/join_keys.hpp>
#include <millrace/engine/operators/joins/stream_join_reader.hpp>
#include <millrace/engine/operators/segments/indexed_log.hpp>
#include <millrace/engine/operators/segments/key_batch.hpp>
#include <millrace/engine/operators/segments/log_layout.hpp>
#include <millrace/engine/operators/timers/loose_timers.hpp>
#include <millrace/engine/operators/timers/queue_layout.hpp>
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
        log_(IndexedLog::open(context, join.name, 'S')),
        expiries_(context.state, join.name, 'c'),
        cleanups_(context.state, join.name, 'e', longest_limited(bounds) / 32),
        unfinished_(context.state.open(join.name, unfinished_pairs_part, object_type<std::string>())),
        progress_(context.state.open(join.name, 'p', object_type<std::monostate>())),
        key_object_(join.keys) {
    for (const Side& side : sides_)
      holds_back_ = std::max(holds_back_, side.keeps_unpaired ? side.later : Duration::zero());
    if (const Entry* saved = progress_.find("")) next_number_ = saved_number_ = saved->marks[0];
  }

  void receive(const Record& record, int input) override {
    assign_key(record, received_key_);
    take(record, input, HashedKey(received_key_));
  }

  void receive_batch(Records records, int input) override {
    batch_.process(
        records, log_, [this](const Record& record, std::string& key) { assign_key(record, key); },
        [&](const Record& record, const HashedKey& key) { take(record, input, key); });
  }

  bool prepare(std::size_t& effort) override {
    return log_.take_overflow(effort,
                              [this](std::string_view key, Time, std::string_view value) { store_logged(key, value); });
  }

  void flush() override {
    log_.flush();
    if (saved_number_ != next_number_) progress_.update("").marks[0] = saved_number_ = next_number_;
  }

  Time advance(const Advance& advance) override {
    whole_from_ = advance.whole_from;
    // A pair has the time of its later record, and the earlier record may be from before the input was complete.
    advance.look_back(std::max(sides_[0].earlier, sides_[0].later));
    if (!finish_pairs(advance.effort)) return time_before_all;
    log_.expire(advance.watermark);
    const Time expired =
        expiries_.fire_before(advance.watermark, advance.effort, [this](Time, std::string_view id) { expire(id); });
    const Time cleaned = cleanups_.fire_before(advance.watermark, advance.effort, [this](auto ids) { clean_up(ids); });
    return held_back(std::min(expired, cleaned), holds_back_);
  }

  [[nodiscard]] Time due_at() const override {
    return std::min({log_.due_at(), expiries_.due_at(), cleanups_.due_at()});
  }

 private:
  static constexpr std::size_t pairs_on_arrival = 32;
  /// A lookup in the log reads all of a key's records, so a key with more keeps them in order in the store.
  static constexpr std::size_t most_logged_for_key = 64;
  static constexpr std::size_t tail_size = 2 * wire::sortable_size;

  /// A record's place among the records of its key and side.
  struct Place {
    Time time;
    std::int64_t number = std::numeric_limits<std::int64_t>::min();

    friend auto operator<=>(const Place&, const Place&) = default;
  };

  struct Logged {
    Place place;
    std::string_view packed;
  };

  /// How far one record has got in being paired.
  struct Pairing {
    Place own;
    /// The place on the other side at which to continue.
    Place from;
    bool has_partner = false;
  };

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
  static Place place_in(std::string_view stored_key) {
    const std::size_t tail = stored_key.size() - tail_size;
    return {time_at(wire::get_sortable(stored_key, tail)), wire::get_sortable(stored_key, tail + wire::sortable_size)};
  }

  // Appends the key in 'l' or 'r' of a record of `key_`.
  std::string& append_stored_key(Place place, std::string& out) const {
    wire::append_sortable(millis(place.time), out.append(key_));
    wire::append_sortable(place.number, out);
    return out;
  }

  static Time last_partner_time(const Side& side, Time time) {
    return side.later == unlimited ? time_after_all : time + side.later;
  }

  static bool may_end_unpaired(const Side& side, const Entry& entry) {
    return side.keeps_unpaired && entry.marks[0] == 0;
  }

  static void note_paired(Side& side, Entry& entry) {
    if (!may_end_unpaired(side, entry)) return;
    side.records.will_change(entry);
    entry.marks[0] = 1;
  }

  static Logged logged_in(std::string_view value) {
    wire::Reader reader(value.substr(1));
    return {{time_at(reader.signed_varint()), reader.signed_varint()}, reader.rest()};
  }

  // Sets `logged_` to the key's records on the other side that are in the log. Returns how many both sides have there.
  std::size_t find_logged(const HashedKey& key, int input) {
    logged_.clear();
    std::size_t count = 0;
    log_.find(key, [&](Time /*expiry*/, std::string_view value) {
      ++count;
      if (value.front() != input) logged_.push_back(logged_in(value));
      return true;
    });
    std::ranges::sort(logged_, {}, &Logged::place);
    return count;
  }

  void append_to_log(const Record& record, int input, const HashedKey& key, Place place) {
    const Side& side = sides_[input];
    packed_.assign(1, static_cast<char>(input));
    wire::append_signed(millis(place.time), packed_);
    wire::append_signed(place.number, packed_);
    append_packed(record, side.values.layout(), packed_);
    log_.append(key, last_partner_time(side, place.time), packed_);
  }

  void assign_key(const Record& record, std::string& key) const {
    key.clear();
    append_ordered(join_.keys.layout(), record.key, key);
  }

  void take(const Record& record, int input, const HashedKey& key) {
    const Side& side = sides_[input];
    key_ = key.bytes;
    if (!record.info.has_key || !keys_.can_match(key_, input)) {
      RecordInfo info = record.info;
      info.watermark = info.time;
      if (side.keeps_unpaired) send_unpaired({info, record.key, record.value}, input == 0);
      return;
    }
    const std::size_t logged = find_logged(key, input);
    Pairing pairing{.own = {record.info.time, next_number_++}, .from = {held_back(record.info.time, side.earlier)}};
    std::size_t effort = pairs_on_arrival;
    const bool done = pair(record, input, pairing, effort);

    const bool only_waits = done && (!side.keeps_unpaired || pairing.has_partner);
    if (only_waits && logged < most_logged_for_key && may_log(side))
      return append_to_log(record, input, key, pairing.own);
    pack(record, side.values.layout(), packed_);
    store(input, pairing.own, packed_, pairing.has_partner);
    if (done) return;
    append_stored_key(pairing.from, unfinished_.put(id_).as<std::string>());
    first_unfinished_ = std::min(first_unfinished_.value_or(id_), id_);
  }

  // A record that never expires would keep its whole segment, and with it the other side's expired records.
  [[nodiscard]] bool may_log(const Side& side) const {
    return log_.has_room() && (side.later != unlimited || side.earlier == unlimited);
  }

  // Stores a record of `key_`, and sets `id_` to its id.
  void store(int input, Place place, std::string_view packed, bool has_partner) {
    const Side& side = sides_[input];
    append_stored_key(place, id_.assign(1, static_cast<char>(input)));
    Entry& entry = side.records.put(std::string_view(id_).substr(1));
    entry.as<std::string>() = packed;
    entry.marks[0] = side.keeps_unpaired && has_partner ? 1 : 0;
    if (may_end_unpaired(side, entry)) {
      expiries_.set(place.time + side.later, id_);
    } else if (side.later != unlimited) {
      cleanups_.set(place.time + side.later, id_);
    }
  }

  // A record in the log never gives a result without a partner, so it is stored as if it had one.
  void store_logged(std::string_view key, std::string_view value) {
    key_ = key;
    const Logged logged = logged_in(value);
    store(value.front(), logged.place, logged.packed, true);
  }

  // Pairs a record of `key_` with the other side's records, in the order of their places. They are in `logged_` and in
  // the store. Returns false if the effort ran out first.
  bool pair(const Record& record, int input, Pairing& pairing, std::size_t& effort) {
    Side& other = sides_[1 - input];
    const Time last = last_partner_time(sides_[input], record.info.time);
    std::optional<Store::Cursor> stored;
    if (!other.records.is_surely_empty())
      stored = other.records.scan(append_stored_key(pairing.from, from_.erase()), key_.size());
    for (auto logged = std::ranges::lower_bound(logged_, pairing.from, {}, &Logged::place);;) {
      Entry* entry = stored ? stored->entry() : nullptr;
      if (logged != logged_.end() && entry != nullptr && logged->place < place_in(entry->key())) entry = nullptr;
      if (entry == nullptr && logged == logged_.end()) return true;
      pairing.from = entry != nullptr ? place_in(entry->key()) : logged->place;
      if (pairing.from.time > last) return true;
      if (effort == 0) return false;
      --effort;
      if (pairing.from.number < pairing.own.number) {
        other.unpacked.read(entry != nullptr ? std::string_view(entry->as<std::string>()) : logged->packed);
        const Record partner{other.unpacked.info, record.key, other.unpacked.value};
        const Record& left = input == 0 ? record : partner;
        const Record& right = input == 0 ? partner : record;
        if (!join_.accepts || join_.accepts(left.value, right.value)) {
          pairing.has_partner = true;
          if (entry != nullptr) note_paired(other, *entry);
          send_pair(left, right);
        }
      }
      if (entry != nullptr) {
        stored->next();
      } else {
        ++logged;
      }
    }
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
      key_ = record_key(own);
      find_logged(HashedKey(key_), input);
      Pairing pairing{place_in(own.key()), place_in(work.as<std::string>())};
      bool done = false;
      with_record(sides_[input], own, [&](const Record& record) { done = pair(record, input, pairing, effort); });
      if (pairing.has_partner) note_paired(sides_[input], own);
      if (!done) {
        unfinished_.will_change(work);
        append_stored_key(pairing.from, work.as<std::string>().erase());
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
      if (const Time needed_from = place_in(entry.key()).time - side.earlier; needed_from < whole_from_) {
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
  IndexedLog& log_;
  Timers expiries_;
  LooseTimers cleanups_;
  Store& unfinished_;
  Store& progress_;
  Duration holds_back_{};
  Time whole_from_ = time_before_all;
  /// No unfinished record has a lower id. Has no value if all records are finished.
  std::optional<std::string> first_unfinished_ = "";
  std::int64_t next_number_ = 0;
  std::int64_t saved_number_ = 0;
  Scratch key_object_;
  /// The key of the record that is being paired, and its possible partners in the log.
  std::string_view key_;
  std::vector<Logged> logged_;
  std::string received_key_;
  KeyBatch batch_;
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

// Numbers are compared only among the records of one key, so they need not change.
StateLayout stream_join_layout(const Join& join) {
  constexpr std::size_t side_size = 1;
  const auto by_key = [](StoreMove& move, std::string_view key) { return move.task_for(key); };
  return {&join.keys, log_part('S', by_key) + keyed_parts("lr") + keyed_timers("c", side_size) +
                          loose_timer_part('e', side_size) + keyed_parts({unfinished_pairs_part}, side_size) +
                          highest_everywhere("p")};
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

  [[nodiscard]] std::vector<PendingRecord> pending_records(char part, const StoredValue& /*value*/) const override {
    if (part != unfinished_pairs_part) return {};
    return {{.is_partly_sent = true}};
  }

  [[nodiscard]] std::shared_ptr<const StoreReader> reader_of(const OperatorNode& /*node*/,
                                                             const StoreDescription& /*store*/) const override {
    return stream_join_reader(join_, bounds_);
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
  store.types = typeid(OnlyAsJson);
  const JoinSides sides(graph, join.name, join.keys, left, right);
  const Edge edge = graph.add({join.label("stream") + " " + join.name + span,
                               {join.partition(graph, left, 0), join.partition(graph, right, 1)},
                               OperatorNode{.definition = std::make_shared<StreamJoinDefinition>(join, bounds, sides),
                                            .stores = {store},
                                            .time_based = true,
                                            .emits_only_for_records = join.kind == JoinKind::inner,
                                            .withholds_partial = true,
                                            .needs_keys = true,
                                            .keyless_inputs = join.keyless_sides(),
                                            .pairs_origins = true}});
  return with_layout(graph, edge, stream_join_layout(join));
}

}  // namespace millrace::detail
