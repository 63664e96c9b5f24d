#pragma once

#include <millrace/codec/schema/schema_format.hpp>
#include <millrace/connectors/schema_registry/schema_cache.hpp>

namespace millrace::detail {

/// What tells Avro, Protobuf and JSON Schema apart. It never changes, and is safe from any thread.
class Dialect {
 public:
  Dialect() = default;
  Dialect(const Dialect&) = delete;
  Dialect& operator=(const Dialect&) = delete;
  virtual ~Dialect() = default;

  /// Its text is empty if it has none of its own.
  [[nodiscard]] virtual const Schema& schema() const = 0;
  [[nodiscard]] virtual std::string shown() const { return schema().text; }

  /// What its own schema goes by in Avro's single-object encoding.
  [[nodiscard]] virtual std::string fingerprint() const { return ""; }

  /// Throws `BadRecord` if no record of that schema could be read.
  [[nodiscard]] virtual Reading reading_for(const Schema& writer) const = 0;
  /// The same for records that no registry's serializer has written: those of container files, and single objects.
  [[nodiscard]] virtual Reading plain_reading_for(const Schema& writer) const { return reading_for(writer); }
  virtual void write_body(const void* value, std::string& out) const = 0;

  /// What stands between a schema's id and the body. `registered` gives the registry's copy of its own schema.
  [[nodiscard]] virtual std::string message_path(const std::function<Schema()>& /*registered*/) const { return ""; }

  /// As `SchemaFormat` has them. `adopt` gives what a file's records must start with.
  [[nodiscard]] virtual std::vector<std::string> faults_against(std::string_view older, Compatibility level) const;
  [[nodiscard]] virtual std::unique_ptr<ContainerCutter> cutter(
      const std::function<std::string(const Schema&)>& /*adopt*/) const {
    return nullptr;
  }
};

/// Frames a dialect's records on a topic as Confluent's serializers do. In files, `plain` reads and writes them; with a
/// dialect that has no schema of its own, it also writes topics, and reads what on them has no frame.
[[nodiscard]] SharedFormat registry_format(std::unique_ptr<const Dialect> dialect, SharedFormat plain,
                                           std::string subject);

}  // namespace millrace::detail
