#include <millrace/sql/operators/projection.hpp>

#include <algorithm>

#include <millrace/engine/graph/packed_record.hpp>
#include <millrace/sql/expressions/evaluator.hpp>

namespace millrace::detail::sql {
namespace {

// The rows that a list of expressions gives for a batch. If they are only a run of the input's cells, they are not
// copied.
class ComputedRows {
 public:
  explicit ComputedRows(const Exprs& expressions) : expressions_(expressions) {
    const std::size_t first = expressions.empty() ? 0 : expressions.front()->column;
    for (std::size_t index = 0; index < expressions.size(); ++index) {
      if (!expressions[index]->is_column() || expressions[index]->column != first + index)
        cells_.resize(max_batch_size * expressions.size());
    }
    first_cell_ = first;
    for (std::size_t cell = 0; cell < cells_.size(); ++cell)
      cells_[cell] = expressions[cell % expressions.size()]->value;
  }

  void compute(Evaluator& evaluator, Mask rows) {
    if (cells_.empty()) return;
    const std::size_t width = expressions_.size();
    for (std::size_t index = 0; index < width; ++index) {
      if (expressions_[index]->is_constant()) continue;
      const Vector values = evaluator.evaluate(*expressions_[index], rows);
      for_each_row(rows, [&](int row) { cells_[row * width + index] = values[row]; });
    }
  }

  [[nodiscard]] const Value* row(int number, const Value* input) const {
    return cells_.empty() ? input + first_cell_ : &cells_[number * expressions_.size()];
  }

 private:
  const Exprs& expressions_;
  Row cells_;
  std::size_t first_cell_ = 0;
};

class Projector final : public Operator {
 public:
  explicit Projector(Projection projection) : projection_(std::move(projection)) {}

  void receive(const Record& record, int /*input*/) override {
    if (record.value != nullptr && compute({&record, 1}) != 0) {
      BatchBuilder batch;
      add_result(record, 0, batch);
      outlet().send(batch.take().front());
    } else if (projection_.use == Projection::Keys::of_table) {
      outlet().send({record.info, record.key, nullptr});
    }
  }

  void receive_batch(Records records, int input) override {
    const std::optional<Mask> passed =
        projection_.use == Projection::Keys::of_table ? std::nullopt : try_compute(records);
    // Taking the records one at a time shows which of them fails, and lets those before it go on.
    if (!passed) return Operator::receive_batch(records, input);
    BatchBuilder batch;
    for_each_row(*passed, [&](int row) { add_result(records[row], row, batch); });
    outlet().send_batch(batch.take());
  }

 private:
  std::optional<Mask> try_compute(Records records) try { return compute(records); } catch (const Error&) {
    return std::nullopt;
  }

  Mask compute(Records records) {
    for (std::size_t row = 0; row < records.size(); ++row) inputs_[row] = cells_of(records[row].value);
    evaluator_.start(inputs_.data());
    Mask rows = ~Mask{0} >> (max_batch_size - records.size());
    if (projection_.condition) rows = evaluator_.select(*projection_.condition, rows);
    if (rows == 0) return rows;
    keys_.compute(evaluator_, rows);
    values_.compute(evaluator_, rows);
    return rows;
  }

  void add_result(const Record& record, int row, BatchBuilder& batch) const {
    const Value* value = values_.row(row, inputs_[row]);
    if (projection_.use < Projection::Keys::of_groups) return batch.add({record.info, record.key, value});
    const Value* key = keys_.row(row, inputs_[row]);
    const bool has_key = projection_.use == Projection::Keys::of_groups ||
                         std::ranges::none_of(std::span(key, projection_.keys.size()), &Value::is_null);
    if (has_key == record.info.has_key) return batch.add({record.info, key, value});
    const auto changed_info = [&] {
      RecordInfo info = record.info;
      info.has_key = has_key;
      return info;
    };
    batch.add(changed_info, key, value);
  }

  Projection projection_;
  Evaluator evaluator_;
  std::array<const Value*, max_batch_size> inputs_{};
  ComputedRows keys_{projection_.keys};
  ComputedRows values_{projection_.values};
};

}  // namespace

KeyedRows add_projection(Graph& graph, Edge input, const Projection& projection) {
  std::string label = "select " + list_texts(projection.values);
  if (projection.condition) label += " where " + projection.condition->text;
  if (!projection.keys.empty()) label += " by " + list_texts(projection.keys);
  const auto make = [projection](TaskContext&, const OperatorNode&) { return std::make_unique<Projector>(projection); };
  const OperatorNode node{.definition = define_operator(make), .rekeys = projection.use >= Projection::Keys::of_groups};
  return {graph.add({shortened(label), {input}, node}), types_of(projection.keys), types_of(projection.values)};
}

Edge add_unnest(Graph& graph, const KeyedRows& input, bool keeps_empty) {
  const std::size_t kept = input.values.size() - 1;
  const std::size_t step = input.values.back().parts.size();
  return graph.add_step(
      "unnest", input.edge,
      [=, row = Row(kept + 1 + step), branch = std::string()](const Record& record, const Outlet& outlet) mutable {
        const Value* cells = cells_of(record.value);
        const std::span<const Value> items = cells[kept].is_null ? std::span<const Value>() : cells[kept].items();
        std::copy_n(cells, kept, row.begin());
        if (items.empty() && keeps_empty) {
          std::ranges::fill(std::span(row).subspan(kept), Value());
          outlet.send({record.info, record.key, row.data()});
        }
        for (std::int64_t index = 0; index * step < items.size(); ++index) {
          row[kept] = Value::of_integer(index + 1);
          std::ranges::copy(items.subspan(index * step, step), &row[kept + 1]);
          outlet.send({branched(record.info, index, branch), record.key, row.data()});
        }
      });
}

}  // namespace millrace::detail::sql
