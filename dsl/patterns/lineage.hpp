#pragma once

#include <string>
#include <string_view>

#include <millrace/codec/events/event.hpp>
#include <millrace/core/record_info.hpp>
#include <millrace/engine/graph/graph.hpp>

namespace millrace::detail {

/// Returns the label for a `derive` node. Throws `SetupError` if the name is taken, because two nodes of one name would
/// give their events the same ids.
[[nodiscard]] std::string derivation_label(const Graph& graph, const std::string& name);

/// Returns the id of a derived event: a version 5 UUID of the node's name and of the input event's id. For an input
/// without an id, its origin is used instead.
[[nodiscard]] std::string derived_id(std::string_view node, std::string_view cause_id, std::string_view cause_source,
                                     const Origin& origin);

template <class Data, class Cause>
Event<Data> derived_event(std::string_view node, const Cause& cause, const RecordInfo& info, Data data) {
  Event<Data> event{.occurred_at = info.time, .data = std::move(data), .metadata = EventMetadata()};
  label_event(event, event.data);
  EventMetadata& lineage = *event.metadata;
  std::string_view source;
  if constexpr (instance_of<Cause, Event>) {
    event.aggregate_id = cause.aggregate_id;
    lineage.causation_id = cause.id;
    if (cause.metadata) {
      lineage.correlation_id = cause.metadata->correlation_id;
      lineage.user_id = cause.metadata->user_id;
      source = cause.metadata->source;
    }
  }
  event.id = derived_id(node, lineage.causation_id, source, info.origin);
  // If the input has no correlation id, a new chain starts here, named after the input or else after the new event.
  for (const std::string_view id :
       {info.correlation_id, std::string_view(lineage.causation_id), std::string_view(event.id)}) {
    if (lineage.correlation_id.empty()) lineage.correlation_id = id;
  }
  return event;
}

}  // namespace millrace::detail
