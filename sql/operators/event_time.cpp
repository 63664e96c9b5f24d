#include <millrace/sql/operators/event_time.hpp>

#include <algorithm>
#include <deque>

#include <fmt/format.h>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/codec/json/json_writer.hpp>
#include <millrace/engine/graph/packed_record.hpp>
#include <millrace/engine/operators/windows/grid.hpp>
#include <millrace/engine/operators/windows/nodes.hpp>

namespace millrace::detail::sql {
namespace {

void set_time(Value& cell, Time time) {
  cell.is_null = false;
  cell.integer = checked_timestamp(Int128{millis(time)} * 1000);
}

void set_window(Value* cells, WindowBounds bounds) {
  set_time(cells[0], bounds.start);
  set_time(cells[1], bounds.end);
  set_time(cells[2], bounds.end - Duration(1));
}

// Defines an operator whose results' times may be up to `later` after its records', or up to `earlier` before them.
class TimeShiftDefinition final : public OperatorDefinition {
 public:
  TimeShiftDefinition(std::function<std::unique_ptr<Operator>()> make, Duration earlier, Duration later)
      : make_(std::move(make)), earlier_(earlier), later_(later) {}

  [[nodiscard]] std::unique_ptr<Operator> make(TaskContext& /*context*/, const OperatorNode& /*node*/) const override {
    return make_();
  }

  [[nodiscard]] RangeInput input_for(const OperatorNode& /*node*/, const RangeRequest& request) const override {
    const auto [from, to, until] = request.results;
    return {{shifted(from, -later_), shifted(to, earlier_), shifted(until, earlier_)}, records_within(request.results)};
  }

 private:
  std::function<std::unique_ptr<Operator>()> make_;
  Duration earlier_;
  Duration later_;
};

class WindowAssigner final : public Operator {
 public:
  WindowAssigner(const WindowShape& shape, std::size_t width, bool skips_closed)
      : grid_(shape), width_(width), skips_closed_(skips_closed), row_(width + 3) {}

  void receive(const Record& record, int /*input*/) override {
    std::copy_n(cells_of(record.value), width_, row_.begin());
    const Span windows = skips_closed_ ? grid_.taking(record.info) : grid_.holding(record.info.time);
    for (std::int64_t start = windows.first, number = 0; start <= windows.last; start = grid_.next(start)) {
      const WindowBounds bounds = grid_.bounds(start);
      set_window(&row_[width_], bounds);
      RecordInfo info = branched(record.info, number++, branch_);
      info.time = bounds.end - Duration(1);
      outlet().send({info, record.key, row_.data()});
    }
  }

  Time advance(const Advance& advance) override {
    advance.look_back(Duration(grid_.reach() - 1));
    return advance.watermark;
  }

 private:
  Grid grid_;
  std::size_t width_;
  bool skips_closed_;
  Row row_;
  std::string branch_;
};

class Retiming final : public Operator {
 public:
  Retiming(std::size_t cell, Duration lag) : cell_(cell), lag_(lag) {}

  void receive(const Record& record, int /*input*/) override {
    const Value& time = cells_of(record.value)[cell_];
    RecordInfo info = record.info;
    info.time = time_at(floor_div(time.integer, 1000));
    info.watermark = std::min(info.watermark, info.time);
    outlet().send({info, record.key, record.value});
  }

  Time advance(const Advance& advance) override { return held_back(advance.watermark, lag_); }

 private:
  std::size_t cell_;
  Duration lag_;
};

// A single key is described as itself, so that a query can name it without brackets. Its bytes are the same.
const ObjectType& key_objects_for(const std::vector<DataType>& keys) {
  return keys.size() == 1 ? row_objects(describe_value(keys.front()), 1) : row_objects(keys);
}

// The part of an `Aggregator` that deals with keys.
class RowAggregator : public Aggregator {
 public:
  RowAggregator(const ObjectType& accumulators, std::vector<DataType> keys, Traits traits)
      : Aggregator(accumulators.layout(), accumulators.size(), completed(std::move(traits), accumulators, keys)),
        keys_(std::move(keys)),
        accumulators_(accumulators) {}

  void construct(void* storage) const final { accumulators_.construct(storage); }
  void destroy(void* object) const noexcept final { accumulators_.destroy(object); }
  void append_key_of(const Record& record, std::string& out) const final {
    append_row_key(keys_, cells_of(record.key), out);
  }

  [[nodiscard]] std::string show_key(std::string_view key) const final {
    Row cells(keys_.size());
    read_ordered(*traits().key, key, cells.data());
    std::string shown;
    append_json(*traits().key, cells.data(), shown);
    return shown;
  }

 protected:
  std::vector<DataType> keys_;

 private:
  static Traits completed(Traits traits, const ObjectType& accumulators, const std::vector<DataType>& keys) {
    traits.key_objects = &key_objects_for(keys);
    traits.key = &traits.key_objects->layout();
    traits.value = &accumulators.layout();
    traits.merges = traits.combines = true;
    return traits;
  }

  const ObjectType& accumulators_;
};

// Queries see a result as they see a `WindowResult`. Its value has a member for each call, or else a list of very many.
const Type& describe_window_result(const std::vector<DataType>& keys, const Accumulators& calls) {
  std::deque<std::string> names;
  std::vector<Field> results;
  for (const Accumulators::Slot& slot : calls.slots())
    results.push_back(describe_cell(slot.call.function->type, results.size(), names.emplace_back(slot.call.text())));
  const Type& value = results.size() <= max_fields ? describe_fields(Kind::record, results)
                                                   : row_objects(calls.result_types()).layout();
  const DataType time(TypeId::timestamp, 3);
  const std::size_t first = keys.size();
  return describe_fields(Kind::record,
                         {{.name = "key", .type = &key_objects_for(keys).layout()},
                          describe_cell(time, first, "start"),
                          describe_cell(time, first + 1, "end"),
                          describe_cell(TypeId::boolean, first + 3, "final"),
                          {.name = "value", .type = &value, .offset = (first + cells_of_window) * sizeof(Value)}});
}

class CallAggregator final : public RowAggregator {
 public:
  CallAggregator(std::shared_ptr<const Accumulators> calls, const std::vector<DataType>& keys, Duration gap)
      : RowAggregator(*calls, keys,
                      {.kind = "sql-aggregate",
                       .result = &describe_window_result(keys, *calls),
                       .collections = calls->collections()}),
        calls_(std::move(calls)),
        gap_(gap) {}

  void add(void* accumulator, const Record& record) const override { calls_->add(accumulator, record); }
  void merge(void* accumulator, const void* other) const override { calls_->merge(accumulator, other); }

  // In SQL, a session ends one gap after its last row.
  void send(const Outlet& outlet, const RecordInfo& info, std::string_view key, WindowBounds bounds, bool final,
            const void* accumulator) const override {
    Row row(keys_.size() + cells_of_window + calls_->slots().size());
    read_ordered(*traits().key, key, row.data());
    Value* const window = &row[keys_.size()];
    set_window(window, {bounds.start, bounds.end + gap_});
    window[3] = Value::of_boolean(final);
    calls_->finish(accumulator, window + cells_of_window);
    outlet.send({info, row.data(), row.data()});
  }

 private:
  std::shared_ptr<const Accumulators> calls_;
  Duration gap_;
};

class RankAggregator final : public RowAggregator {
 public:
  RankAggregator(const KeyedRows& input, Ranking ranking)
      : RowAggregator(object_type<RankedRows>(), input.keys, {.kind = "sql-ranking"}),
        ranking_(std::move(ranking)),
        packer_(input.values),
        width_(input.values.size()) {}

  void add(void* accumulator, const Record& record) const override {
    auto& leaders = as<RankedRows>(accumulator);
    RankedRow row;
    if (!ranking_.find_place(leaders, record, row.first)) return;
    packer_.pack(cells_of(record.value), row.second);
    ranking_.insert(leaders, std::move(row));
  }

  void merge(void* accumulator, const void* other) const override {
    for (const RankedRow& row : as<RankedRows>(other)) ranking_.insert(as<RankedRows>(accumulator), row);
  }

  void send(const Outlet& outlet, const RecordInfo& info, std::string_view /*key*/, WindowBounds /*bounds*/,
            bool /*final*/, const void* accumulator) const override {
    Row row(width_ + 1);
    std::string branch;
    for (std::int64_t number = 0; const RankedRow& leader : as<RankedRows>(accumulator)) {
      packer_.unpack(leader.second, row.data());
      row.back() = Value::of_integer(++number);
      outlet.send({branched(info, number, branch), row.data(), row.data()});
    }
  }

 private:
  Ranking ranking_;
  RowPacker packer_;
  std::size_t width_;
};

Edge add_row_windows(Graph& graph, Edge input, const WindowedAggregate& aggregate) {
  const Edge results = add_windows(graph, add_combining_repartition(graph, input, aggregate), aggregate);
  assign_results_by_end(graph, results);
  return results;
}

Edge add_time_shift(Graph& graph, std::string label, Edge input, std::shared_ptr<TimeShiftDefinition> definition) {
  return graph.add({std::move(label), {input}, OperatorNode{.definition = std::move(definition), .time_based = true}});
}

}  // namespace

Edge add_window_assigner(Graph& graph, const KeyedRows& input, const Window& window, bool skips_closed) {
  const auto make = [shape = window.shape(), width = input.values.size(), skips_closed] {
    return std::make_unique<WindowAssigner>(shape, width, skips_closed);
  };
  const Duration reach(Grid(window.shape()).reach() + (window.shape().zone != nullptr ? 3'600'000 : 0));
  return add_time_shift(graph, "assign to windows, " + describe(window.shape()), input.edge,
                        std::make_shared<TimeShiftDefinition>(make, Duration(), reach));
}

Edge add_retiming(Graph& graph, Edge input, std::size_t cell, Duration lag, Duration lead) {
  const auto make = [=] { return std::make_unique<Retiming>(cell, lag); };
  return add_time_shift(graph, "take the time of a column", input,
                        std::make_shared<TimeShiftDefinition>(make, lag, lead));
}

Edge add_window_aggregate(Graph& graph, const KeyedRows& input, const std::string& name, const Window& window,
                          std::shared_ptr<const Accumulators> accumulators) {
  const auto aggregator = std::make_shared<CallAggregator>(std::move(accumulators), input.keys, window.shape().gap);
  return add_row_windows(graph, input.edge,
                         {.name = name, .shape = window.shape(), .aggregator = aggregator, .types = typeid(Row)});
}

Edge add_window_ranking(Graph& graph, const KeyedRows& input, const std::string& name, const Ranking& ranking) {
  return add_row_windows(graph, input.edge,
                         {.name = name,
                          .shape = window_of_each_time().shape(),
                          .aggregator = std::make_shared<RankAggregator>(input, ranking)});
}

}  // namespace millrace::detail::sql
