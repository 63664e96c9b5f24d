#include <millrace/engine/planner/range_selection.hpp>

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include <millrace/core/log.hpp>
#include <millrace/engine/operators/windows/grid.hpp>
#include <millrace/engine/operators/windows/nodes.hpp>

namespace millrace::detail {
namespace {

constexpr TimeRange no_records{time_after_all, time_before_all, time_before_all};

bool finite(Time time) { return time != time_before_all && time != time_after_all; }

Time moved(Time time, Duration by) {
  if (!finite(time)) return time;
  if (within_limit(time + by)) return time + by;
  return time + by < Time() ? time_before_all : time_after_all;
}

void widen(TimeRange& reach, const TimeRange& more) {
  reach = {std::min(reach.from, more.from), std::max(reach.to, more.to), std::max(reach.until, more.until)};
}

// The records behind the results whose times are wanted or, with `whole`, behind those that lie within these times.
TimeRange records_behind(const WindowShape& shape, TimeRange results, bool whole) {
  if (shape.is_session) {
    // A session that ends at a wanted time may have begun at any time.
    const Time to = moved(results.to, shape.gap);
    return {whole ? results.from : time_before_all, to, moved(to, shape.lateness)};
  }
  if (shape.is_sliding) {
    // A window that starts at a wanted time is there because of a record just before it.
    const Duration before = Duration(1) + (whole ? Duration::zero() : shape.size);
    return {moved(results.from, -before), results.to, moved(results.to, shape.lateness)};
  }
  const Grid grid(shape);
  if (finite(results.from)) {
    results.from =
        time_at(whole ? grid.next(grid.start_before(millis(results.from) - 1)) : grid.first_ending_after(results.from));
  }
  if (finite(results.to)) {
    results.to = time_at(grid.end_of(grid.start_before(grid.first_ending_after(results.to) - 1)));
  }
  return {results.from, results.to, moved(results.to, shape.lateness)};
}

// A pair has the later of its records' times, and a record's partners lie on both sides of it.
TimeRange records_behind(JoinBounds bounds, const TimeRange& results) {
  const Duration span = std::max(bounds.before, bounds.after);
  if (span == unlimited) return {time_before_all, results.to, std::max(results.to, results.until)};
  const Time to = moved(results.to, span);
  return {moved(results.from, -span), to, std::max(to, results.until)};
}

Step::Function records_within(TimeRange reach) {
  return [reach](const Record& record, const Outlet& outlet) {
    const RecordInfo& info = record.info;
    if (info.time == time_before_all) {
      throw Error(
          "it has no time by which --from and --to could select it; set .time in the source's options, or read a "
          "records: file");
    }
    if (info.time >= reach.from && info.time < reach.to && info.watermark < reach.until) outlet.send(record);
  };
}

// Through every step, a result's origin keeps its start, and its time is its window's last millisecond.
Step::Function results_within(Time from, Time to, Duration gap) {
  return [=](const Record& record, const Outlet& outlet) {
    if (time_at(record.info.origin.offset) - gap >= from && record.info.time < to) outlet.send(record);
  };
}

class RangeSelection {
 public:
  RangeSelection(const Graph& graph, Time from, Time to) : graph_(graph), from_(from), to_(to) {
    for (std::size_t index = 0; index < graph.nodes.size(); ++index) {
      const auto* op = std::get_if<OperatorNode>(&graph.nodes[index].role);
      if (op != nullptr && op->sink)
        filters_[index] = trace(graph.nodes[index].inputs.front(), {from_, to_, time_after_all}, true);
    }
    // Windows are spared the records that nothing selected depends on, and count none of them as late.
    for (std::size_t index = 0; index < graph.nodes.size(); ++index) {
      const auto* op = std::get_if<OperatorNode>(&graph.nodes[index].role);
      if (op != nullptr && op->admits) filters_[index] = records_within(needs_[index]);
    }
  }

  [[nodiscard]] Graph filtered() const {
    return graph_.rewritten([&](Graph& made, Node node, std::size_t index) {
      for (Edge& edge : node.inputs) {
        if (filters_.contains(index)) edge = made.add_step("range", edge, filters_.at(index), {.keeps_values = true});
      }
      if (auto* source = std::get_if<SourceNode>(&node.role)) source->needed = needs_[index];
      if (auto* op = std::get_if<OperatorNode>(&node.role); op != nullptr && op->windows) {
        auto windows = std::make_shared<WindowedAggregate>(*op->windows);
        windows->given = needs_[index];
        op->windows = windows;
      }
      return made.add(std::move(node));
    });
  }

 private:
  // Notes what the node at `edge` and all before it must be given, if `need` is wanted of it. With `selects`, only
  // steps lie between it and a sink, and it returns that sink's filter.
  Step::Function trace(Edge edge, TimeRange need, bool selects) {
    const Node& node = graph_.nodes[edge.from];
    const auto* op = std::get_if<OperatorNode>(&node.role);
    Step::Function filter;
    if (op != nullptr && op->windows) {
      const WindowShape& shape = op->windows->shape;
      need = records_behind(shape, need, selects);
      if (selects) warn_if_none_fits(*op->windows, need);
      filter = results_within(from_, to_, shape.gap);
    } else if (op != nullptr && op->admits && selects) {
      need.until = moved(to_, op->admits->size + op->admits->gap + op->admits->lateness + range_margin);
      filter = records_within(need);
    } else if (op == nullptr ? std::holds_alternative<SourceNode>(node.role)
                             : node.inputs.size() > 1 || keeps_state(*op)) {
      filter = records_within(need);
      if (op != nullptr && op->pairs) {
        need = records_behind(*op->pairs, need);
      } else if (op != nullptr && keeps_state(*op) && !op->looks_up) {
        need = TimeRange();
      }
    }
    widen(needs_[edge.from], need);
    if (const auto* repartition = std::get_if<RepartitionNode>(&node.role))
      return trace({repartition->writer}, need, selects);
    for (std::size_t input = 0; input < node.inputs.size(); ++input) {
      const Step::Function found =
          trace(node.inputs[input], op->looks_up && input == 1 ? TimeRange() : need, selects && !filter);
      if (!filter) filter = found;
    }
    return filter;
  }

  static bool keeps_state(const OperatorNode& op) { return !op.stores.empty() && !op.calls; }

  void warn_if_none_fits(const WindowedAggregate& windows, const TimeRange& need) const {
    const WindowShape& shape = windows.shape;
    if (shape.zone != nullptr
            ? need.from < need.to
            : moved(need.from, shape.is_session ? shape.gap + Duration(1) : shape.size) <= std::min(need.to, to_))
      return;
    log::warning(fmt::format("store '{}' gives no result: none of its windows ({}) fits between --from and --to",
                             windows.name, describe(shape)));
  }

  const Graph& graph_;
  Time from_;
  Time to_;
  std::vector<TimeRange> needs_ = std::vector(graph_.nodes.size(), no_records);
  /// By the node before which each goes.
  std::map<std::size_t, Step::Function> filters_;
};

}  // namespace

Graph select_range(const Graph& graph, Time from, Time to) {
  if (from >= to) {
    throw SetupError(fmt::format("--from, {}, must be before --to, {}; as ages, --from is the greater", to_string(from),
                                 to_string(to)));
  }
  if (from == time_before_all && to == time_after_all) return graph;
  return RangeSelection(graph, from, to).filtered();
}

}  // namespace millrace::detail
