#include <millrace/app/cluster/schema_uses.hpp>

#include <thread>

#include <fmt/format.h>

namespace millrace::detail {

void add_schema_uses(const std::string& topic, const TopicSchemas& schemas, bool writes, std::vector<SchemaUse>& uses) {
  for (const auto& [format, ending] : {std::pair(schemas.key, "-key"), {schemas.value, "-value"}}) {
    if (!format || (writes && format->shown_schema().empty())) continue;
    if (topic.empty() && format->own_subject().empty())
      throw SetupError("where each record chooses its topic, a codec with a schema needs a .subject in its options");
    uses.push_back({topic, format->own_subject().empty() ? topic + ending : format->own_subject(), writes, format});
  }
}

std::vector<SchemaUse> schema_uses(const Plan& plan) {
  std::vector<SchemaUse> uses;
  for (const Node& node : plan.graph().nodes) {
    if (const auto* source = std::get_if<SourceNode>(&node.role))
      add_schema_uses(source->topic, source->schemas, false, uses);
    const auto* op = std::get_if<OperatorNode>(&node.role);
    if (op != nullptr && op->sink) add_schema_uses(op->sink->topic, op->sink->schemas, true, uses);
  }
  return uses;
}

void connect_schemas(const std::vector<SchemaUse>& uses, const RegistryOptions& registry) {
  for (const SchemaUse& use : uses) {
    if (!registry.url.empty()) {
      use.format->connect(registry);
    } else if (!use.format->shown_schema().empty()) {
      throw SetupError(fmt::format("subject '{}' is in a schema registry; pass --schema-registry URL", use.subject));
    }
  }
}

bool register_schemas(const std::vector<SchemaUse>& uses, const std::function<bool()>& stopping) {
  for (const SchemaUse& use : uses) {
    while (use.writes && !use.format->prepare_output(use.subject)) {
      if (stopping()) return false;
      std::this_thread::sleep_for(Duration(500));
    }
  }
  return true;
}

}  // namespace millrace::detail
