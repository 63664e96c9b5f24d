#include <millrace/dsl/source.hpp>

#include <fmt/format.h>

#include <millrace/codec/reflect/values.hpp>
#include <millrace/core/system_fault.hpp>

namespace millrace::detail {

Edge add_sources(Graph& graph, const TopicChoice& topics, SourceNode source) {
  if (topics.names.empty()) throw SetupError("a source needs at least one topic");
  source.is_pattern = topics.is_pattern;
  std::vector<Edge> sources;
  for (const std::string& topic : topics.names) {
    source.topic = topic;
    sources.push_back(
        graph.add({(source.kind == SourceNode::Kind::stream ? "stream " : "table ") + topic, {}, source}));
  }
  return sources.size() == 1 ? sources.front() : graph.add_merge(std::move(sources));
}

void set_time_path(FormatTraits& traits, std::size_t offset) {
  if (traits.reads == nullptr) return;
  for (const Field& field : traits.reads->layout().fields) {
    // A default could put a record without a time into any range.
    if (field.offset == offset && !field.defaulted && ticks_in_millis(*field.type)) traits.time_path = field.name;
  }
}

void rethrow_as_bad(std::string_view part) {
  try {
    throw;
  } catch (const std::exception& error) {
    if (is_system_fault(error)) throw;
    throw BadRecord(fmt::format("{} cannot be read: {}", part, error.what()));
  }
}

}  // namespace millrace::detail
