#include <millrace/engine/operators/windows/nodes.hpp>

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include <millrace/core/log.hpp>
#include <millrace/engine/operators/windows/fixed_windows.hpp>
#include <millrace/engine/operators/windows/session_windows.hpp>
#include <millrace/engine/operators/windows/sliding_windows.hpp>

namespace millrace::detail {
namespace {

StoreDescription describe_window_store(const WindowedAggregate& aggregate) {
  constexpr std::array emit_names{"final", "on-time", "updates"};
  constexpr std::array emit_phrases{"final results", "results on time", "updates"};
  const auto emit = static_cast<std::size_t>(aggregate.emit);
  const Aggregator::Traits& traits = aggregate.aggregator->traits();
  StoreDescription store =
      describe_store(aggregate.name, {traits.kind}, *traits.key, {&aggregate.aggregator->layout()});
  // The signature of a built-in aggregate names the type of its result, not the type of its accumulator.
  store.signature.values.front() = loose_signature(*traits.value);
  store.signature.parameters = {{"window", describe(aggregate.shape)}, {"emit", emit_names[emit]}};
  if (!traits.combines) store.signature.parameters["order"] = "required";
  store.summary = fmt::format("{} of {}{} by key {} in {}, {}", traits.kind, store.signature.values.front(),
                              traits.combines ? "" : " in order", signature(*traits.key), describe(aggregate.shape),
                              emit_phrases[emit]);
  if (!aggregate.shape.is_sliding) add_element_kinds(traits.collections, store.kinds);
  store.types = aggregate.types;
  return store;
}

void check_aggregate(const WindowedAggregate& aggregate) {
  if (!aggregate.shape.on_grid() && !aggregate.aggregator->traits().merges) {
    throw SetupError(fmt::format(
        "aggregate '{}' needs a merge function, since {}", aggregate.name,
        aggregate.shape.is_session ? "one record can join two sessions" : "sliding windows share their parts"));
  }
  if ((aggregate.shape.is_sliding || aggregate.shape.cumulates()) && aggregate.emit != Emit::final) {
    throw SetupError(fmt::format(
        "aggregate '{}' has {} windows, which give final results only; drop emit_on_time() or emit_updates()",
        aggregate.name, aggregate.shape.is_sliding ? "sliding" : "cumulating"));
  }
}

// Returns the records needed for the results whose times are in `results`. With `whole`, only the windows that lie
// wholly in that range count.
TimeRange records_behind_windows(const WindowShape& shape, TimeRange results, bool whole) {
  if (shape.is_session) {
    // A session that ends at a wanted time may have begun at any time.
    const Time to = shifted(results.to, shape.gap);
    return {whole ? results.from : time_before_all, to, shifted(to, shape.lateness)};
  }
  if (shape.is_sliding) {
    // A window that starts at a wanted time exists because of a record just before that time.
    const Duration before = Duration(1) + (whole ? Duration::zero() : shape.size);
    return {shifted(results.from, -before), results.to, shifted(results.to, shape.lateness)};
  }
  const Grid grid(shape);
  if (is_finite(results.from)) {
    results.from = whole ? time_at(grid.next(grid.start_before(millis(results.from) - 1)))
                         : grid.bounds(grid.first_ending_after(results.from)).start;
  }
  if (is_finite(results.to)) {
    results.to = time_at(grid.end_of(grid.start_before(grid.first_ending_after(results.to) - 1)));
  }
  return {results.from, results.to, shifted(results.to, shape.lateness)};
}

// Returns a filter for the results whose windows lie between `from` and `to`. Stateless steps keep a result's origin
// and time. The origin's offset is the window's start, and the time is the window's last millisecond.
BatchStep::Function results_within(Time from, Time to, Duration gap) {
  return selecting(
      [=](const Record& record) { return time_at(record.info.origin.offset) - gap >= from && record.info.time < to; });
}

bool any_window_fits(const WindowShape& shape, const TimeRange& records, Time to) {
  if (shape.zone != nullptr || shape.cumulates()) return records.from < records.to;
  return shifted(records.from, shape.is_session ? shape.gap + Duration(1) : shape.size) <= std::min(records.to, to);
}

// Returns a copy of the aggregate, with what the planner has decided for its node.
WindowedAggregate as_planned(const TaskContext& context, const OperatorNode& node) {
  const std::vector<Node>& nodes = context.environment.plan.graph().nodes;
  const auto* repartition = std::get_if<RepartitionNode>(&nodes[nodes[node.index].inputs.front().from].role);
  WindowedAggregate aggregate = node.defined_as<WindowsDefinition>()->aggregate;
  aggregate.takes_partials = repartition != nullptr && repartition->partials;
  aggregate.given = node.given;
  return aggregate;
}

}  // namespace

Edge add_windows(Graph& graph, Edge input, const WindowedAggregate& aggregate) {
  const StoreDescription store = describe_window_store(aggregate);
  check_aggregate(aggregate);
  return graph.add({fmt::format("{} {}", aggregate.aggregator->traits().kind, aggregate.name),
                    {input},
                    OperatorNode{.definition = std::make_shared<WindowsDefinition>(aggregate),
                                 .stores = {store},
                                 .time_based = true,

                                 .withholds_partial = true,
                                 .reports_open_results = true,
                                 .needs_keys = true}});
}

void retain_results(Graph& graph, Edge windows, Duration retention) {
  check_duration("the retention", retention);
  graph.operator_at(windows).stores.front().retention = retention;
}

Window window_for_results(const Graph& graph, Edge windows) {
  const WindowedAggregate& aggregate = graph.operator_at(windows).defined_as<WindowsDefinition>()->aggregate;
  WindowShape shape = aggregate.shape;
  if (!shape.on_grid()) {
    throw SetupError(fmt::format(
        "the keys of '{}' cannot be ranked by window, since each key has its own ({}). To rank the results that end in "
        "each hour, call to_stream(), window_all(tumbling(1h)) and agg::top_k",
        aggregate.name, describe(shape)));
  }
  shape.lateness = {};
  shape.takes_results = true;
  return Window(shape);
}

std::unique_ptr<Operator> WindowsDefinition::make(TaskContext& context, const OperatorNode& node) const {
  if (!aggregate.shape.is_sliding) return make_window_store(context, node);
  return std::make_unique<SlidingWindows>(context, as_planned(context, node), node.stores.front().retention);
}

RangeInput WindowsDefinition::input_for(const OperatorNode& /*node*/, const RangeRequest& request) const {
  const TimeRange records = records_behind_windows(aggregate.shape, request.results, request.feeds_sink);
  if (request.feeds_sink && !any_window_fits(aggregate.shape, records, request.to)) {
    log::warning(fmt::format("store '{}' gives no result: none of its windows ({}) fits between --from and --to",
                             aggregate.name, describe(aggregate.shape)));
  }
  return {records, results_within(request.from, request.to, aggregate.shape.gap)};
}

std::unique_ptr<WindowStore> make_window_store(TaskContext& context, const OperatorNode& node) {
  const WindowedAggregate aggregate = as_planned(context, node);
  const std::optional<Duration> retention = node.stores.front().retention;
  if (aggregate.shape.is_session) return std::make_unique<SessionWindows>(context, aggregate, retention);
  return std::make_unique<FixedWindows>(context, aggregate, retention);
}

}  // namespace millrace::detail
