#pragma once

#include <string>
#include <string_view>

#include <millrace/codec/events/event.hpp>
#include <millrace/core/record_info.hpp>
#include <millrace/engine/graph/graph.hpp>

namespace millrace::detail {

/// Throws `SetupError` if the name is taken, as two nodes would then give their events the same ids.
[[nodiscard]] std::string derivation_label(const Graph& graph, const std::string& name);

/// A version 5 UUID of a node's name and its input: that one's id or, if it has none, its origin.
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
  // An event without a correlation id starts a conversation.
  for (const std::string_view id :
       {info.correlation_id, std::string_view(lineage.causation_id), std::string_view(event.id)}) {
    if (lineage.correlation_id.empty()) lineage.correlation_id = id;
  }
  return event;
}

}  // namespace millrace::detail
