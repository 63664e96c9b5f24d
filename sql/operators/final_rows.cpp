#include <millrace/sql/operators/final_rows.hpp>

#include <millrace/engine/shuffle/repartition.hpp>
#include <millrace/sql/operators/row_state.hpp>

namespace millrace::detail::sql {
namespace {

// Its store exists only in replays. An entry's first mark counts its rows, and its second is their time.
class FinalRows final : public Operator {
 public:
  FinalRows(TaskContext& context, const KeyedRows& input, std::string name, bool takes_changes,
            std::vector<SortKey> order)
      : name_(std::move(name)),
        keys_(input.keys),
        order_(std::move(order)),
        takes_changes_(takes_changes),
        packer_(takes_changes ? without_weight(input.values) : input.values),
        rows_(context.state.open(name_, 'v', object_type<std::string>())),
        row_(input.values.size()) {}

  void receive(const Record& record, int /*input*/) override {
    const Value* row = cells_of(record.value);
    append_sort_keys(order_, row, key_.erase());
    append_row_key(keys_, cells_of(record.key), key_);
    if (row == nullptr) return rows_.erase(key_);
    packer_.pack(row, packed_);
    if (takes_changes_) append_row_identity(packed_, key_);
    Entry& entry = rows_.update(key_);
    entry.as<std::string>() = packed_;
    entry.marks = {takes_changes_ ? entry.marks[0] + row[row_.size() - 1].integer : 1, millis(record.info.time)};
    if (entry.marks[0] == 0) rows_.erase(entry);
  }

  Time advance(const Advance& advance) override {
    if (advance.watermark != time_after_all) return advance.watermark;
    for (Store::Cursor cursor = rows_.scan(sent_to_); cursor.entry() != nullptr; cursor.next()) {
      Entry& entry = *cursor.entry();
      sent_to_ = entry.key();
      if (advance.effort == 0) return time_before_all;
      --advance.effort;
      packer_.unpack(entry.as<std::string>(), row_.data());
      const RecordInfo info{.time = time_at(entry.marks[1]), .origin = {name_}, .has_key = false};
      for (std::int64_t left = entry.marks[0]; left > 0; --left) outlet().send({info, row_.data(), row_.data()});
      rows_.erase(entry);
    }
    return advance.watermark;
  }

 private:
  std::string name_;
  std::vector<DataType> keys_;
  std::vector<SortKey> order_;
  bool takes_changes_;
  RowPacker packer_;
  Store& rows_;
  Row row_;
  std::string key_;
  std::string packed_;
  std::string sent_to_;
};

}  // namespace

Edge add_final_rows(Graph& graph, const KeyedRows& input, const std::string& name, bool takes_changes,
                    const std::vector<SortKey>& order) {
  const auto make = [=](TaskContext& context, const OperatorNode&) {
    return std::make_unique<FinalRows>(context, input, name, takes_changes, order);
  };
  const auto to_first_task = [](const Record&, std::int32_t) { return 0; };
  const Edge gathered = add_repartition(
      graph, input.edge,
      {name, row_objects(input.keys), row_objects(input.values), RepartitionNode::Use::apart, 1, to_first_task});
  return graph.add({"keep the final rows", {gathered}, OperatorNode{.definition = define_operator(make)}});
}

}  // namespace millrace::detail::sql
