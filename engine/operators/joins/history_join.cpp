// The operator's own part of the store, 'v', holds the rows' versions (engine/operators/tables/versions.cpp).
//
// Each version has a timer, whose id is the row's key. When the timer fires, no lookup can ask for the row's earlier
// versions any more.
#include <millrace/engine/operators/joins/join.hpp>
#include <millrace/engine/operators/joins/join_keys.hpp>
#include <millrace/engine/operators/joins/join_reader.hpp>
#include <millrace/engine/operators/processors/processor.hpp>
#include <millrace/engine/operators/processors/processor_layout.hpp>
#include <millrace/engine/operators/tables/versions.hpp>
#include <millrace/engine/shuffle/repartition.hpp>

namespace millrace::detail {
namespace {

/// Input 0 has the lookups, and input 1 the rows. Both are handled in the order of their effective times. A lookup is
/// answered with the latest row so far whose time is not after the requested time.
class History final : public Processor {
 public:
  History(TaskContext& context, const OperatorNode& node, const HistoryJoin& join, const JoinSides& sides)
      : Processor(context, node, join.keys, {{&join.lookups}, {&join.rows, InputSpec::Kind::rows}}),
        join_(join),
        keys_(context, sides),
        versions_(open('v', join.rows), join.rows.layout()) {}

 private:
  void process(const Record& record, int input) override { input == 0 ? answer(record) : keep(record); }

  void answer(const Record& lookup) {
    const Time time = join_.time_of(lookup);
    const bool retained = time >= held_back(effective_time(), join_.retention);
    const std::string_view key = bytes_of(lookup.key);
    join_.answer(outlet(), lookup, retained,
                 keys_.can_match(key, 0) && retained ? versions_.row_at(key, time) : nullptr);
  }

  void keep(const Record& row) {
    const std::string_view key = bytes_of(row.key);
    if (!keys_.can_match(key, 1)) return;
    versions_.keep(key, row.info.time, row.value);
    set_timer(row.info.time + join_.retention, key);
  }

  void on_timer(const RecordInfo& info, std::string_view key) override {
    versions_.forget_before(key, info.time - join_.retention);
  }

  HistoryJoin join_;
  JoinKeys keys_;
  Versions versions_;
};

}  // namespace

Edge add_history_join(Graph& graph, Edge lookups, Edge table, const HistoryJoin& join) {
  check_duration("the retention of '" + join.name + "'", join.retention);
  StoreDescription store = describe_store(join.name, {"table-versions", "a table's versions"}, join.keys.layout(),
                                          {&join.lookups.layout(), &join.rows.layout()});
  store.retention = join.retention;
  const JoinSides sides(graph, join.name, join.keys, lookups, table);
  const Edge answers = add_processor(graph, "as of",
                                     {add_repartition(graph, lookups, {join.name + "-left", join.keys, join.lookups}),
                                      add_repartition(graph, table, {join.name + "-right", join.keys, join.rows})},
                                     std::move(store), Ordering::always, ResultKeys::same,
                                     [join, sides](TaskContext& context, const OperatorNode& node) {
                                       return std::make_unique<History>(context, node, join, sides);
                                     });
  graph.operator_at(answers).table_inputs = {1};
  graph.operator_at(answers).timed_by_first = true;
  make_rows_readable(graph.operator_at(answers), join.keys, {{"right", 'v', &join.rows, JoinedRows::Form::versions}});
  return with_layout(graph, answers, processor_layout(join.keys, "v"));
}

}  // namespace millrace::detail
