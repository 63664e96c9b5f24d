// The store of a regular join has the parts 'l' and 'r', with each side's rows. Key: the join's key, then the row's
// identity; marks: how many such rows there are; object: the row, with the number of its partners in place of a weight.
#include <millrace/sql/operators/joins.hpp>

#include <algorithm>

#include <millrace/sql/expressions/evaluator.hpp>

namespace millrace::detail::sql {
namespace {

// Makes the rows of a join's results. Each operator has a copy of its own.
class JoinedRow {
 public:
  explicit JoinedRow(const RowJoin& join)
      : condition_(join.condition),
        left_width_(join.left.values.size()),
        right_width_(join.right.values.size()),
        // A record's value must not be a null pointer, even if no column is used.
        cells_(std::max<std::size_t>(left_width_ + right_width_, 1)) {}

  /// A side that is null gets nulls.
  Row& assemble(const void* left, const void* right) {
    const auto fill = [](std::span<Value> cells, const void* side) {
      if (side != nullptr) return void(std::copy_n(cells_of(side), cells.size(), cells.begin()));
      for (Value& cell : cells) cell.is_null = true;
    };
    fill(std::span(cells_).first(left_width_), left);
    fill(std::span(cells_).subspan(left_width_, right_width_), right);
    return cells_;
  }

  bool accepts(const void* left, const void* right) {
    return !condition_ || evaluator_.evaluate_row(*condition_, assemble(left, right).data()).is_true();
  }

 private:
  Expr condition_;
  std::size_t left_width_;
  std::size_t right_width_;
  Row cells_;
  Evaluator evaluator_;
};

Join engine_join(const RowJoin& join) {
  const ObjectType& keys = row_objects(join.left.keys);
  return {.name = join.state.name,
          .kind = join.kind,
          .keys = keys,
          .left = row_objects(join.left.values),
          .right_keys = keys,
          .right = row_objects(join.right.values),
          .combine = [joined = JoinedRow(join)](const Outlet& outlet, const RecordInfo& info, const void* key,
                                                const void* left, const void* right) mutable {
            outlet.send({info, key, joined.assemble(left, right).data()});
          }};
}

class RegularJoin final : public RowOperator {
 public:
  RegularJoin(TaskContext& context, const OperatorNode& node, const RowJoin& join)
      : RowOperator(context, node),
        keys_(join.left.keys),
        joined_(join),
        sides_{open_side('l', join.left, join.kind != JoinKind::inner),
               open_side('r', join.right, join.kind == JoinKind::outer)} {}

  void receive(const Record& record, int input) override {
    const Side& own = sides_[input];
    const Value* row = cells_of(record.value);
    const std::int64_t weight = row[own.width].integer;
    std::int64_t partners = 0;
    if (record.info.has_key) {
      append_row_key(keys_, cells_of(record.key), key_.erase());
      own.packer.pack(row, packed_);
      append_row_identity(packed_, row_key_.assign(key_));
      // The row that is to be removed may have expired.
      if (weight < 0 && own.rows.find(row_key_) == nullptr) return;
      partners = pair(record, input, weight);
      store(own, row, weight, partners);
    }
    if (partners == 0 && own.keeps_unpaired) send(record, input, row, nullptr, weight);
  }

 private:
  struct Side {
    char part;
    Store& rows;
    RowPacker packer;
    std::size_t width;
    bool keeps_unpaired;
  };

  Side open_side(char part, const KeyedRows& input, bool keeps_unpaired) {
    return {part, open(part, row_objects(input.values)), RowPacker(without_weight(input.values)),
            input.values.size() - 1, keeps_unpaired};
  }

  // Returns the number of the record's partners.
  std::int64_t pair(const Record& record, int input, std::int64_t weight) {
    const Side& other = sides_[1 - input];
    std::int64_t partners = 0;
    for (Store::Cursor cursor = other.rows.scan(key_, key_.size()); cursor.entry() != nullptr; cursor.next()) {
      Entry& entry = *cursor.entry();
      auto* const partner = static_cast<Value*>(entry.object());
      if (!(input == 0 ? joined_.accepts(record.value, partner) : joined_.accepts(partner, record.value))) continue;
      const std::int64_t copies = entry.marks[0];
      partners += copies;
      std::int64_t& its_partners = partner[other.width].integer;
      if (other.keeps_unpaired && its_partners == 0) send(record, input, nullptr, partner, -copies);
      send(record, input, record.value, partner, weight * copies);
      if (!other.keeps_unpaired) continue;
      other.rows.will_change(entry);
      its_partners += weight;
      if (its_partners == 0) send(record, input, nullptr, partner, copies);
    }
    return partners;
  }

  void store(const Side& own, const Value* row, std::int64_t weight, std::int64_t partners) {
    Entry& entry = own.rows.update(row_key_);
    entry.marks[0] += weight;
    if (entry.marks[0] <= 0) return own.rows.erase(entry);
    *std::copy_n(row, own.width, static_cast<Value*>(entry.object())) = Value::of_integer(partners);
    touch(own.part, entry);
  }

  // Sends as many changes as the size of `weight` says.
  void send(const Record& record, int input, const void* own, const void* other, std::int64_t weight) {
    Row& result = input == 0 ? joined_.assemble(own, other) : joined_.assemble(other, own);
    result.back() = Value::of_integer(weight < 0 ? -1 : 1);
    for (std::int64_t left = std::abs(weight); left > 0; --left) {
      thread_progress.beat();
      outlet().send({record.info, record.key, result.data()});
    }
  }

  std::vector<DataType> keys_;
  JoinedRow joined_;
  std::array<Side, 2> sides_;
  std::string key_;
  std::string row_key_;
  std::string packed_;
};

}  // namespace

Edge add_interval_join(Graph& graph, const RowJoin& join, JoinBounds bounds) {
  Join pairs = engine_join(join);
  if (join.condition) {
    pairs.accepts = [joined = JoinedRow(join)](const void* left, const void* right) mutable {
      return joined.accepts(left, right);
    };
  }
  return add_stream_join(graph, join.left.edge, join.right.edge, pairs, bounds);
}

Edge add_temporal_join(Graph& graph, const RowJoin& join) {
  Join lookup = engine_join(join);
  lookup.combine = [joined = JoinedRow(join), kind = join.kind](const Outlet& outlet, const RecordInfo& info,
                                                                const void* key, const void* left,
                                                                const void* right) mutable {
    if (right != nullptr && !joined.accepts(left, right)) right = nullptr;
    if (right != nullptr || kind == JoinKind::left) outlet.send({info, key, joined.assemble(left, right).data()});
  };
  return add_lookup_join(graph, join.left.edge, join.right.edge, lookup, Lookup::as_of);
}

// Without bounds, a stream join never looks at its watermark, so its rows need no times.
Edge add_unbounded_join(Graph& graph, const RowJoin& join) {
  const Edge pairs = add_interval_join(graph, join, {unlimited, unlimited});
  OperatorNode& node = graph.operator_at(pairs);
  node.time_based = false;
  note_growth(node.stores.front(), std::nullopt);
  return pairs;
}

Edge add_regular_join(Graph& graph, const RowJoin& join) {
  const std::string& name = join.state.name;
  return add_row_operator(
      graph, "sql-join", join.state,
      {join.left.partitioned(graph, name + "-left"), join.right.partitioned(graph, name + "-right")},
      row_objects(join.left.keys), {&row_objects(join.left.values).layout(), &row_objects(join.right.values).layout()},
      [join](TaskContext& context, const OperatorNode& node) {
        return std::make_unique<RegularJoin>(context, node, join);
      });
}

}  // namespace millrace::detail::sql
