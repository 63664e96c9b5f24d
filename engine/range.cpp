#include <millrace/engine/range.hpp>

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include <millrace/core/log.hpp>
#include <millrace/engine/windows/grid.hpp>
#include <millrace/engine/windows/nodes.hpp>

namespace millrace::detail {
namespace {

constexpr Reach no_records{time_after_all, time_before_all, time_before_all};

bool finite(Time time) { return time != time_before_all && time != time_after_all; }

Time moved(Time time, Duration by) {
  if (!finite(time)) return time;
  if (within_limit(time + by)) return time + by;
  return time + by < Time() ? time_before_all : time_after_all;
}

void widen(Reach& reach, const Reach& more) {
  reach = {std::min(reach.from, more.from), std::max(reach.to, more.to), std::max(reach.until, more.until)};
}

// The records behind the results whose times are wanted or, with `whole`, behind those that lie within these times.
Reach records_behind(const Window::Shape& shape, Reach results, bool whole) {
  if (shape.is_session) {
    // A session that ends at a wanted time may have begun at any time.
    const Time to = moved(results.to, shape.gap);
    return {whole ? results.from : time_before_all, to, moved(to, shape.lateness)};
  }
  const Grid grid(shape);
  if (finite(results.from)) {
    results.from =
        time_at(whole ? grid.start_before(millis(results.from) - 1) + grid.hop : grid.first_ending_after(results.from));
  }
  if (finite(results.to)) results.to = time_at(grid.start_before(millis(results.to) - grid.size) + grid.size);
  return {results.from, results.to, moved(results.to, shape.lateness)};
}

Step::Function records_within(Reach reach) {
  return [reach](const Record& record, const Outlet& outlet) {
    const RecordInfo& info = record.info;
    if (info.time == time_before_all) {
      throw Error(
          "it has no time by which --from and --to could select it; set .time in stream(), or read a records: file");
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
      if (op != nullptr && !op->sink.empty()) filters_[index] = trace(graph.nodes[index].inputs.front());
    }
    // Windows are spared the records that nothing selected depends on, and count none of them as late.
    for (std::size_t index = 0; index < graph.nodes.size(); ++index) {
      const auto* op = std::get_if<OperatorNode>(&graph.nodes[index].role);
      if (op != nullptr && op->admits) filters_[index] = records_within(needs_[index]);
    }
  }

  [[nodiscard]] Graph filtered() const {
    Graph made;
    std::vector<std::size_t> places;
    for (Node node : graph_.nodes) {
      const std::size_t index = places.size();
      for (Edge& edge : node.inputs) {
        edge.from = places[edge.from];
        if (filters_.contains(index)) edge = made.add_step("range", edge, filters_.at(index));
      }
      if (auto* repartition = std::get_if<RepartitionNode>(&node.role))
        repartition->writer = places[repartition->writer];
      if (auto* source = std::get_if<SourceNode>(&node.role)) source->needed = needs_[index];
      places.push_back(made.add(std::move(node)).from);
    }
    return made;
  }

 private:
  // Goes from a sink's input up to its source, and notes what each node on the way must be given. Returns the sink's
  // filter.
  Step::Function trace(Edge edge) {
    Reach need{from_, to_, time_after_all};
    Step::Function filter;
    for (;;) {
      const Node& node = graph_.nodes[edge.from];
      const auto* op = std::get_if<OperatorNode>(&node.role);
      if (op != nullptr && op->windows) {
        const Window::Shape& shape = op->windows->shape;
        need = records_behind(shape, need, !filter);
        if (!filter) {
          warn_if_none_fits(*op->windows, need);
          filter = results_within(from_, to_, shape.gap);
        }
      } else if (op != nullptr && op->admits && !filter) {
        need.until = moved(to_, op->admits->size + op->admits->gap + op->admits->lateness + range_margin);
        filter = records_within(need);
      }
      widen(needs_[edge.from], need);
      if (std::holds_alternative<SourceNode>(node.role)) return filter ? filter : records_within(need);
      edge = op != nullptr ? node.inputs.front() : Edge{std::get<RepartitionNode>(node.role).writer};
    }
  }

  void warn_if_none_fits(const WindowedAggregate& windows, const Reach& need) const {
    const Window::Shape& shape = windows.shape;
    if (moved(need.from, shape.is_session ? shape.gap + Duration(1) : shape.size) <= std::min(need.to, to_)) return;
    log::warning(fmt::format("store '{}' gives no result: none of its windows ({}) fits between --from and --to",
                             windows.name, describe(shape)));
  }

  const Graph& graph_;
  Time from_;
  Time to_;
  std::vector<Reach> needs_ = std::vector(graph_.nodes.size(), no_records);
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
