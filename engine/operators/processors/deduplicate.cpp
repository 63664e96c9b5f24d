// The parts of the store:
//
//   'S'  the ids (engine/operators/segments/indexed_log.cpp). Each expires at the time up to which records with that
//        id are dropped
//   'v'  the ids for which 'S' had no room. Key: an id; marks: that time
//   'x'  timers at those times, whose id is the record's id
//
// If the node feeds an effect, the store also has the parts in engine/operators/async/first_copies.cpp.
#include <millrace/engine/operators/processors/deduplicate.hpp>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/io/partitioner.hpp>
#include <millrace/engine/operators/async/first_copies.hpp>
#include <millrace/engine/operators/processors/time_order.hpp>
#include <millrace/engine/operators/segments/indexed_log.hpp>
#include <millrace/engine/operators/segments/log_layout.hpp>
#include <millrace/engine/operators/timers/timers.hpp>
#include <millrace/engine/shuffle/repartition.hpp>

namespace millrace::detail {
namespace {

class Deduplicator final : public Operator {
 public:
  Deduplicator(TaskContext& context, const Deduplication& deduplication)
      : deduplication_(deduplication),
        counters_(context.counters),
        log_(IndexedLog::open(context, deduplication.name, 'S')),
        seen_(context.state.open(deduplication.name, 'v', object_type<std::monostate>())),
        expiries_(context.state, deduplication.name, 'x'),
        first_copies_(FirstCopies::where_needed(context, deduplication.name, deduplication.retention)) {}

  void receive(const Record& record, int /*input*/) override {
    id_.clear();
    if (!deduplication_.append_id(record, id_)) return outlet().send(record);
    const HashedKey id(id_);
    if (const std::optional<Time> until = dropped_until(id); until && record.effective_time() <= *until) {
      ++counters_.duplicates;
      if (first_copies_) first_copies_->drop(record, id_, *until);
      return;
    }
    const Time until = held_back(record.effective_time(), -deduplication_.retention);
    log_.has_room() ? log_.append(id, until, {}) : store(id_, until);
    if (first_copies_) return outlet().send({first_copies_->pass(record, id_, until), record.key, record.value});
    outlet().send(record);
  }

  bool prepare(std::size_t& effort) override {
    return log_.take_overflow(effort, [this](std::string_view id, Time until, std::string_view) {
      if (const Entry* seen = seen_.find(id); seen == nullptr || seen->marks[0] < millis(until)) store(id, until);
    });
  }

  void flush() override { log_.flush(); }

  Time advance(const Advance& advance) override {
    log_.expire(advance.watermark);
    expiries_.fire_before(advance.watermark, advance.effort, [this](Time time, std::string_view id) {
      if (Entry* seen = seen_.find(id); seen != nullptr && seen->marks[0] == millis(time)) seen_.erase(*seen);
    });
    if (first_copies_) first_copies_->expire(advance);
    // For one retention after a late start, a record may be a duplicate of a record that was never read.
    advance.look_back(deduplication_.retention);
    return advance.watermark;
  }

  [[nodiscard]] Time due_at() const override {
    return std::min({log_.due_at(), expiries_.due_at(), first_copies_ ? first_copies_->due_at() : time_after_all});
  }

 private:
  void store(std::string_view id, Time until) {
    seen_.put(id).marks[0] = millis(until);
    expiries_.set(until, id);
  }

  // An id passes again only after its time, so its newest entry in the log has its latest time there.
  [[nodiscard]] std::optional<Time> dropped_until(const HashedKey& id) {
    std::optional<Time> until;
    log_.find(id, [&](Time expiry, std::string_view /*value*/) {
      until = expiry;
      return false;
    });
    const Entry* seen = seen_.is_surely_empty() ? nullptr : seen_.find(id);
    return seen != nullptr ? std::max(until, {time_at(seen->marks[0])}) : until;
  }

  Deduplication deduplication_;
  Counters& counters_;
  IndexedLog& log_;
  Store& seen_;
  Timers expiries_;
  std::optional<FirstCopies> first_copies_;
  std::string id_;
};

// The records keep their keys, but are partitioned by their ids.
Repartition by_id(const Deduplication& deduplication) {
  const auto partitioner = [append_id = deduplication.append_id](const Record& record, std::int32_t partitions) {
    std::string id;
    return append_id(record, id) ? partition_for(id, partitions) : record.info.origin.partition % partitions;
  };
  return {deduplication.name, deduplication.keys, deduplication.values, RepartitionNode::Use::routed, 0, partitioner};
}

// With `same_key`, the store does not say which key an id came with, so every task gets all ids. The same goes for the
// first copies, which are stored under digests.
StateLayout deduplication_layout(bool same_key) {
  const auto by_id = [same_key](StoreMove& move, std::string_view id) {
    return same_key ? std::nullopt : std::optional(partition_for(id, move.new_tasks()));
  };
  const auto move_entries = [](StoreMove& move) {
    for (const char part : {'v', 'x'}) {
      move.scan(part, "", [&](std::string_view key, std::string_view value) {
        move.put(partition_for(key.substr(part == 'x' ? wire::sortable_size : 0), move.new_tasks()), part, key, value);
      });
    }
  };
  return {.rules = log_part('S', by_id) + (same_key ? highest_everywhere("vx") : PartRules{{"vx", move_entries}}) +
                   highest_everywhere("FG")};
}

}  // namespace

Edge add_deduplication(Graph& graph, Edge input, const Deduplication& deduplication) {
  const auto& [name, retention, options, keys, values, ids, append_id] = deduplication;
  check_duration("the retention of '" + name + "'", retention);
  input = add_repartition(graph, input, options.same_key ? Repartition{name, keys, values} : by_id(deduplication));
  // Files may be read in any order, and an id from one would otherwise suppress the same id at any earlier time.
  input = add_time_order(graph, input, name + "-order", keys, values, false);
  graph.operator_at(input).needs_keys = options.same_key;
  graph.operator_at(input).only_for_several_files = !options.in_time_order;
  StoreDescription store = describe_store(name, {FirstCopies::store_kind, "the ids seen"}, ids, {});
  store.retention = retention;
  const auto make = [deduplication](TaskContext& context, const OperatorNode&) {
    return std::make_unique<Deduplicator>(context, deduplication);
  };
  const Edge edge = graph.add({"deduplicate " + name,
                               {input},
                               OperatorNode{.definition = define_operator(make),
                                            .stores = {store},
                                            .time_based = true,
                                            .emits_only_for_records = true,
                                            .needs_keys = options.same_key,
                                            .keeps_values = true}});
  return with_layout(graph, edge, deduplication_layout(options.same_key));
}

}  // namespace millrace::detail
