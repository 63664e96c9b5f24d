#pragma once

#include <functional>
#include <string>
#include <vector>

#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail {

/// One place where a program needs the schema registry: the keys or the values of a topic whose codec has schemas.
/// Commands list these uses, so that they can connect, register and check all schemas before any record is read.
struct SchemaUse {
  /// Empty if each record chooses its own topic.
  std::string topic;
  std::string subject;
  bool writes = false;
  std::shared_ptr<const SchemaFormat> format;
};

/// Lists the uses of a plan. Throws `SetupError` if records choose their topics and the codec names no subject.
[[nodiscard]] std::vector<SchemaUse> schema_uses(const Plan& plan);
/// Appends the uses of one topic to `uses`. Throws like `schema_uses`.
void add_schema_uses(const std::string& topic, const TopicSchemas& schemas, bool writes, std::vector<SchemaUse>& uses);

/// Tells each codec where the registry is, without sending a request. Throws `SetupError` if a codec needs a registry
/// and none is configured.
void connect_schemas(const std::vector<SchemaUse>& uses, const RegistryOptions& registry);

/// Registers the schemas that the program writes, and retries for as long as the registry does not answer. Returns
/// false if `stopping` returns true first. Throws `Error` if the registry refuses a schema.
bool register_schemas(const std::vector<SchemaUse>& uses, const std::function<bool()>& stopping);

}  // namespace millrace::detail
