// The parts of the store are 'l' and 'r', each side's rows by their keys.
#include <array>

#include <millrace/engine/joins/join.hpp>
#include <millrace/engine/processors/processor.hpp>

namespace millrace::detail {
namespace {

class TableJoin final : public Processor {
 public:
  TableJoin(TaskContext& context, const OperatorNode& node, const Join& join)
      : Processor(context, node, join.keys, {{&join.left, Port::Kind::rows}, {&join.right, Port::Kind::rows}}),
        join_(join),
        sides_{&open('l', join.left), &open('r', join.right)} {}

 private:
  void process(const Record& record, int input) override {
    const std::string_view key = bytes_of(record.key);
    std::array rows{sides_[0]->find(key), sides_[1]->find(key)};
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

  Join join_;
  std::array<Store*, 2> sides_;
};

}  // namespace

Edge add_table_join(Graph& graph, Edge left, Edge right, const Join& join) {
  return add_processor(graph, join.label("table"), {join.partition(graph, left, 0), join.partition(graph, right, 1)},
                       join.store("table"), Ordering::on_demand,
                       [join](TaskContext& context, const OperatorNode& node) {
                         return std::make_unique<TableJoin>(context, node, join);
                       });
}

}  // namespace millrace::detail
