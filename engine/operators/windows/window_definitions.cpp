#include <millrace/engine/operators/windows/window_definitions.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/core/log.hpp>
#include <millrace/engine/operators/windows/fixed_windows.hpp>
#include <millrace/engine/operators/windows/lateness_filter.hpp>
#include <millrace/engine/operators/windows/nesting.hpp>
#include <millrace/engine/operators/windows/session_windows.hpp>
#include <millrace/engine/operators/windows/sliding_windows.hpp>
#include <millrace/engine/operators/windows/window_reader.hpp>
#include <millrace/engine/operators/windows/window_transfer.hpp>

namespace millrace::detail {
namespace {

// The records behind the results whose times are wanted or, with `whole`, behind those that lie within these times.
TimeRange records_behind_windows(const WindowShape& shape, TimeRange results, bool whole) {
  if (shape.is_session) {
    // A session that ends at a wanted time may have begun at any time.
    const Time to = shifted(results.to, shape.gap);
    return {whole ? results.from : time_before_all, to, shifted(to, shape.lateness)};
  }
  if (shape.is_sliding) {
    // A window that starts at a wanted time is there because of a record just before it.
    const Duration before = Duration(1) + (whole ? Duration::zero() : shape.size);
    return {shifted(results.from, -before), results.to, shifted(results.to, shape.lateness)};
  }
  const Grid grid(shape);
  if (is_finite(results.from)) {
    results.from =
        time_at(whole ? grid.next(grid.start_before(millis(results.from) - 1)) : grid.first_ending_after(results.from));
  }
  if (is_finite(results.to)) {
    results.to = time_at(grid.end_of(grid.start_before(grid.first_ending_after(results.to) - 1)));
  }
  return {results.from, results.to, shifted(results.to, shape.lateness)};
}

// Through every step, a result's origin keeps its start, and its time is its window's last millisecond.
Step::Function results_within(Time from, Time to, Duration gap) {
  return [=](const Record& record, const Outlet& outlet) {
    if (time_at(record.info.origin.offset) - gap >= from && record.info.time < to) outlet.send(record);
  };
}

bool any_window_fits(const WindowShape& shape, const TimeRange& records, Time to) {
  if (shape.zone != nullptr) return records.from < records.to;
  return shifted(records.from, shape.is_session ? shape.gap + Duration(1) : shape.size) <= std::min(records.to, to);
}

// The aggregate, with what the planner has decided for its node.
WindowedAggregate as_planned(const TaskContext& context, const OperatorNode& node) {
  const std::vector<Node>& nodes = context.environment.plan.graph().nodes;
  const auto* repartition = std::get_if<RepartitionNode>(&nodes[nodes[node.index].inputs.front().from].role);
  WindowedAggregate aggregate = node.defined_as<WindowsDefinition>()->aggregate;
  aggregate.takes_partials = repartition != nullptr && repartition->partials;
  aggregate.given = node.given;
  return aggregate;
}

}  // namespace

std::unique_ptr<Operator> LatenessDefinition::make(TaskContext& context, const OperatorNode& node) const {
  return std::make_unique<LatenessFilter>(context, node, shape);
}

// Only late records can reach a sink from here without passing a store.
RangeInput LatenessDefinition::input_for(const OperatorNode& /*node*/, const RangeRequest& request) const {
  if (!request.feeds_sink) return {request.results, nullptr};
  TimeRange records = request.results;
  records.until = shifted(request.to, shape.size + shape.gap + shape.lateness + range_margin);
  return {records, records_within(records)};
}

std::optional<Time> LatenessDefinition::next_closing(Time watermark) const {
  if (!shape.on_grid()) return std::nullopt;
  const Grid grid(shape);
  return time_at(grid.closing_time(grid.first_open(watermark)));
}

std::unique_ptr<Operator> WindowsDefinition::make(TaskContext& context, const OperatorNode& node) const {
  if (!aggregate.shape.is_sliding) return make_window_store(context, node);
  return std::make_unique<SlidingWindows>(context, as_planned(context, node), node.stores.front().retention);
}

void WindowsDefinition::check(const Graph& graph, const OperatorNode& node) const {
  refuse_straddling_windows(graph, node.index, aggregate);
}

RangeInput WindowsDefinition::input_for(const OperatorNode& /*node*/, const RangeRequest& request) const {
  const TimeRange records = records_behind_windows(aggregate.shape, request.results, request.feeds_sink);
  if (request.feeds_sink && !any_window_fits(aggregate.shape, records, request.to)) {
    log::warning(fmt::format("store '{}' gives no result: none of its windows ({}) fits between --from and --to",
                             aggregate.name, describe(aggregate.shape)));
  }
  return {records, results_within(request.from, request.to, aggregate.shape.gap)};
}

std::shared_ptr<const StoreReader> WindowsDefinition::reader_of(const OperatorNode& /*node*/,
                                                                const StoreDescription& /*store*/) const {
  return make_window_reader(aggregate);
}

std::shared_ptr<StoreTransfer> WindowsDefinition::transfer(const OperatorNode& node) const {
  return aggregate.shape.is_sliding ? nullptr : make_window_transfer(node, aggregate);
}

std::unique_ptr<WindowStore> make_window_store(TaskContext& context, const OperatorNode& node) {
  const WindowedAggregate aggregate = as_planned(context, node);
  const std::optional<Duration> retention = node.stores.front().retention;
  if (aggregate.shape.is_session) return std::make_unique<SessionWindows>(context, aggregate, retention);
  return std::make_unique<FixedWindows>(context, aggregate, retention);
}

}  // namespace millrace::detail
