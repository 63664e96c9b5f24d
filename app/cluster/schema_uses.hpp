#pragma once

#include <functional>
#include <string>
#include <vector>

#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail {

/// The keys or the values of one topic, whose codec has schemas.
struct SchemaUse {
  /// Empty if each record chooses its own.
  std::string topic;
  std::string subject;
  bool writes = false;
  std::shared_ptr<const SchemaFormat> format;
};

/// Throws `SetupError` for one that has no subject.
[[nodiscard]] std::vector<SchemaUse> schema_uses(const Plan& plan);
void add_schema_uses(const std::string& topic, const TopicSchemas& schemas, bool writes, std::vector<SchemaUse>& uses);

/// Throws `SetupError` if one of them needs a registry, and there is none. It asks nothing of it.
void connect_schemas(const std::vector<SchemaUse>& uses, const RegistryOptions& registry);

/// Has the registry take those that are written, and waits for as long as it is away. Returns false if `stopping` came
/// first. Throws `Error` if it refuses one.
bool register_schemas(const std::vector<SchemaUse>& uses, const std::function<bool()>& stopping);

}  // namespace millrace::detail
