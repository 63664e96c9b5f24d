#include <millrace/engine/windows/nodes.hpp>

#include <array>

#include <fmt/format.h>

#include <millrace/codec/values.hpp>
#include <millrace/engine/windows/admission.hpp>
#include <millrace/engine/windows/combiner.hpp>
#include <millrace/engine/windows/fixed_windows.hpp>
#include <millrace/engine/windows/session_windows.hpp>

namespace millrace::detail {
namespace {

// Kept in checkpoints: a change to this text refuses every application's state. A struct's fields are left out, since
// it may gain and lose them.
std::string signature_of(const WindowedAggregate& aggregate) {
  constexpr std::array modes{"final results", "results on time", "updates"};
  const Aggregator::Traits& traits = aggregate.aggregator->traits();
  const std::string value =
      traits.value->kind <= Kind::duration ? signature(*traits.value) : std::string(name_of(traits.value->kind));
  return fmt::format("{} of {}{} by key {} in {}, {}", traits.kind, value, traits.combines ? "" : " in order",
                     signature(*traits.key), describe(aggregate.shape),
                     modes[static_cast<std::size_t>(aggregate.emit)]);
}

}  // namespace

Edge add_admission(Graph& graph, Edge input, const Window& window) {
  const Window::Shape& shape = window.shape();
  auto make = [shape](TaskContext& context, const OperatorNode&) {
    return std::make_unique<Admission>(context, shape);
  };
  return graph.add({fmt::format("window {}, allowed lateness {}", describe(shape), to_string(shape.lateness)),
                    {input},
                    OperatorNode{.make = make, .time_based = true, .admits = shape}});
}

Edge add_combining_repartition(Graph& graph, Edge input, const WindowedAggregate& aggregate) {
  auto make = [aggregate](TaskContext& context, const OperatorNode&) {
    return std::make_unique<Combiner>(context, aggregate);
  };
  const Edge writer = graph.add({"combine and repartition", {input}, OperatorNode{.make = std::move(make)}});
  return graph.add({"partial aggregates",
                    {},
                    RepartitionNode{.name = aggregate.name, .writer = writer.from, .partials = aggregate.aggregator}});
}

Edge add_windows(Graph& graph, Edge input, const WindowedAggregate& aggregate) {
  require_whole(*aggregate.aggregator->traits().key, fmt::format("the key of store '{}'", aggregate.name));
  require_whole(aggregate.aggregator->layout(), fmt::format("store '{}'", aggregate.name));
  if (aggregate.shape.is_session && !aggregate.aggregator->traits().merges) {
    throw SetupError(
        fmt::format("aggregate '{}' needs a merge function, since one record can join two sessions", aggregate.name));
  }
  return graph.add({fmt::format("{} {}", aggregate.aggregator->traits().kind, aggregate.name),
                    {input},
                    OperatorNode{.make = make_window_store,
                                 .store = StoreDescription{.name = aggregate.name,
                                                           .signature = signature_of(aggregate),
                                                           .kinds = stored_kinds(aggregate.aggregator->layout())},
                                 .time_based = true,
                                 .trusts_partitioning = true,
                                 .windows = std::make_shared<WindowedAggregate>(aggregate)}});
}

std::unique_ptr<WindowStore> make_window_store(TaskContext& context, const OperatorNode& node) {
  const WindowedAggregate& aggregate = *node.windows;
  if (aggregate.shape.is_session) return std::make_unique<SessionWindows>(context, aggregate, node.store->retention);
  return std::make_unique<FixedWindows>(context, aggregate, node.store->retention);
}

void retain_results(Graph& graph, Edge windows, Duration retention) {
  check_duration("the retention", retention);
  std::get<OperatorNode>(graph.nodes[windows.from].role).store->retention = retention;
}

}  // namespace millrace::detail
