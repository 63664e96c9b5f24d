// The store has the parts 'l' and 'r', which hold each side's rows under their keys.
#include <array>

#include <millrace/engine/operators/joins/join.hpp>
#include <millrace/engine/operators/joins/join_keys.hpp>
#include <millrace/engine/operators/joins/join_reader.hpp>
#include <millrace/engine/operators/processors/processor.hpp>
#include <millrace/engine/operators/processors/processor_layout.hpp>

namespace millrace::detail {
namespace {

class TableJoin final : public Processor {
 public:
  TableJoin(TaskContext& context, const OperatorNode& node, const Join& join, const JoinSides& sides)
      : Processor(context, node, join.keys,
                  {{&join.left, InputSpec::Kind::rows}, {&join.right, InputSpec::Kind::rows}}),
        join_(join),
        keys_(context, sides),
        sides_{&open('l', join.left), &open('r', join.right)} {}

 private:
  void process(const Record& record, int input) override {
    const std::string_view key = bytes_of(record.key);
    std::array rows{sides_[0]->find(key), sides_[1]->find(key)};
    if (!keys_.can_match(key, input)) {
      if (!join_.yields(input == 0, input == 1)) return;
      if (join_.kind == JoinKind::outer && rows[1 - input] != nullptr) return refuse_second_absent_key(record);
      rows[1 - input] = nullptr;
    }
    const bool had = join_.yields(rows[0] != nullptr, rows[1] != nullptr);
    if (record.value != nullptr) {
      rows[input] = &sides_[input]->update(key);
      (input == 0 ? join_.left : join_.right).layout().assign(rows[input]->object(), record.value);
    } else if (rows[input] != nullptr) {
      sides_[input]->erase(*std::exchange(rows[input], nullptr));
    } else {
      return;
    }
    const auto value_of = [](Entry* row) { return row != nullptr ? row->object() : nullptr; };
    if (join_.yields(rows[0] != nullptr, rows[1] != nullptr)) {
      join_.combine(outlet(), record.info, record.key, value_of(rows[0]), value_of(rows[1]));
    } else if (had) {
      outlet().send({record.info, record.key, nullptr});
    }
  }

  void refuse_second_absent_key(const Record& record) const {
    if (record.value == nullptr) return;
    throw Error("both tables of outer join '" + join_.name +
                "' have a row whose key is absent. Such rows join nothing, and the result can hold only one row with "
                "that key; filter them out of one table");
  }

  Join join_;
  JoinKeys keys_;
  std::array<Store*, 2> sides_;
};

}  // namespace

Edge add_table_join(Graph& graph, Edge left, Edge right, const Join& join) {
  const JoinSides sides(graph, join.name, join.keys, left, right);
  const Edge rows =
      add_processor(graph, join.label("table"), {join.partition(graph, left, 0), join.partition(graph, right, 1)},
                    join.store("table"), Ordering::on_demand, ResultKeys::same,
                    [join, sides](TaskContext& context, const OperatorNode& node) {
                      return std::make_unique<TableJoin>(context, node, join, sides);
                    });
  graph.operator_at(rows).table_inputs = {0, 1};
  make_rows_readable(graph.operator_at(rows), join.keys, {{"left", 'l', &join.left}, {"right", 'r', &join.right}});
  return with_layout(graph, rows, processor_layout(join.keys, "lr"));
}

}  // namespace millrace::detail
