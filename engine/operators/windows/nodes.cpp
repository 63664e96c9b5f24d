#include <millrace/engine/operators/windows/nodes.hpp>

#include <array>

#include <fmt/format.h>

#include <millrace/codec/reflect/enum_numbers.hpp>
#include <millrace/engine/operators/windows/combiner.hpp>
#include <millrace/engine/operators/windows/window_definitions.hpp>

namespace millrace::detail {
namespace {

StoreSignature signature_of(const WindowedAggregate& aggregate) {
  constexpr std::array modes{"final", "on-time", "updates"};
  const Aggregator::Traits& traits = aggregate.aggregator->traits();
  StoreSignature made{
      .kind = traits.kind,
      .keys = {signature(*traits.key)},
      .values = {loose_signature(*traits.value)},
      .parameters = {{"window", describe(aggregate.shape)}, {"emit", modes[static_cast<std::size_t>(aggregate.emit)]}}};
  if (!traits.combines) made.parameters["order"] = "required";
  return made;
}

std::string summary_of(const WindowedAggregate& aggregate) {
  constexpr std::array modes{"final results", "results on time", "updates"};
  const Aggregator::Traits& traits = aggregate.aggregator->traits();
  const std::string value = loose_signature(*traits.value);
  return fmt::format("{} of {}{} by key {} in {}, {}", traits.kind, value, traits.combines ? "" : " in order",
                     signature(*traits.key), describe(aggregate.shape),
                     modes[static_cast<std::size_t>(aggregate.emit)]);
}

Edge add_filter_node(Graph& graph, std::string label, Edge input, const WindowShape& shape) {
  return graph.add(
      {std::move(label),
       {input},
       OperatorNode{
           .definition = std::make_shared<LatenessDefinition>(shape), .time_based = true, .judges_lateness = true}});
}

void check_aggregate(const WindowedAggregate& aggregate) {
  require_whole(*aggregate.aggregator->traits().key, fmt::format("the key of store '{}'", aggregate.name));
  require_whole(aggregate.aggregator->layout(), fmt::format("store '{}'", aggregate.name));
  if (!aggregate.shape.on_grid() && !aggregate.aggregator->traits().merges) {
    throw SetupError(fmt::format(
        "aggregate '{}' needs a merge function, since {}", aggregate.name,
        aggregate.shape.is_session ? "one record can join two sessions" : "sliding windows share their parts"));
  }
  if (aggregate.shape.is_sliding && aggregate.emit != Emit::final) {
    throw SetupError(fmt::format(
        "aggregate '{}' has sliding windows, which give final results only; drop emit_on_time() or emit_updates()",
        aggregate.name));
  }
}

StoreDescription with_enum_numbers(StoreDescription store, const Aggregator& aggregator) {
  add_enum_numbers(*aggregator.traits().key, store.kinds);
  add_enum_numbers(aggregator.layout(), store.kinds);
  return store;
}

}  // namespace

Edge add_lateness_filter(Graph& graph, Edge input, const Window& window) {
  const WindowShape& shape = window.shape();
  return add_filter_node(
      graph, fmt::format("window {}, allowed lateness {}", describe(shape), to_string(shape.lateness)), input, shape);
}

Edge add_join_lateness_filter(Graph& graph, Edge input) {
  return add_filter_node(graph, "set late records aside", input, sliding(Duration::zero()).shape());
}

Edge add_combining_repartition(Graph& graph, Edge input, const WindowedAggregate& aggregate) {
  auto make = [aggregate](TaskContext& context, const OperatorNode&) {
    return std::make_unique<Combiner>(context, aggregate);
  };
  const Edge writer =
      graph.add({"combine and repartition", {input}, OperatorNode{.definition = define_operator(std::move(make))}});
  return graph.add({"partial aggregates",
                    {},
                    RepartitionNode{.name = aggregate.name, .writer = writer.from, .partials = aggregate.aggregator}});
}

Edge add_windows(Graph& graph, Edge input, const WindowedAggregate& aggregate) {
  check_aggregate(aggregate);
  const StoreDescription store{.name = aggregate.name,
                               .signature = signature_of(aggregate),
                               .summary = summary_of(aggregate),
                               .kinds = stored_kinds(aggregate.aggregator->layout()),
                               .types = aggregate.types,
                               .aliases = stored_aliases(aggregate.aggregator->layout())};
  return graph.add({fmt::format("{} {}", aggregate.aggregator->traits().kind, aggregate.name),
                    {input},
                    OperatorNode{.definition = std::make_shared<WindowsDefinition>(aggregate),
                                 .stores = {with_enum_numbers(store, *aggregate.aggregator)},
                                 .time_based = true,
                                 .emits_on_watermark = true,
                                 .withholds_partial = true,
                                 .reports_open_results = true,
                                 .needs_keys = true}});
}

void retain_results(Graph& graph, Edge windows, Duration retention) {
  check_duration("the retention", retention);
  graph.operator_at(windows).stores.front().retention = retention;
}

}  // namespace millrace::detail
