#pragma once

#include <millrace/codec/schema/schema_format.hpp>
#include <millrace/connectors/schema_registry/schema_cache.hpp>

namespace millrace::detail {

/// The part of a registry's format that differs between Avro, Protobuf and JSON Schema. A dialect is immutable, and
/// safe from any thread.
class Dialect {
 public:
  Dialect() = default;
  Dialect(const Dialect&) = delete;
  Dialect& operator=(const Dialect&) = delete;
  virtual ~Dialect() = default;

  /// The dialect's own schema. The text is empty if the dialect has no schema of its own.
  [[nodiscard]] virtual const Schema& schema() const = 0;
  [[nodiscard]] virtual std::string shown() const { return schema().text; }

  /// The fingerprint that identifies the dialect's own schema in Avro's single-object encoding.
  [[nodiscard]] virtual std::string fingerprint() const { return ""; }

  /// Throws `BadRecord` if no record of that schema could be read.
  [[nodiscard]] virtual Reading reading_for(const Schema& writer) const = 0;
  /// Like `reading_for`, but for container files and single objects, which no registry's serializer has written.
  [[nodiscard]] virtual Reading plain_reading_for(const Schema& writer) const { return reading_for(writer); }
  virtual void write_body(const void* value, std::string& out) const = 0;

  /// Returns the bytes between the schema id and the body. `registered` fetches the registry's copy of `schema()`.
  [[nodiscard]] virtual std::string message_path(const std::function<Schema()>& /*registered*/) const { return ""; }

  /// These two implement the methods of the same names in `SchemaFormat`. `adopt` takes a container file's schema, and
  /// returns the prefix that each record of that file must be given.
  [[nodiscard]] virtual std::vector<std::string> faults_against(std::string_view older, Compatibility level) const;
  [[nodiscard]] virtual std::unique_ptr<ContainerCutter> cutter(
      const std::function<std::string(const Schema&)>& /*adopt*/) const {
    return nullptr;
  }
};

/// Returns a format that frames a dialect's records on a topic as Confluent's serializers do. `plain` reads and writes
/// records in files. If the dialect has no schema of its own, `plain` also writes to topics, and reads their unframed
/// records.
[[nodiscard]] SharedFormat registry_format(std::unique_ptr<const Dialect> dialect, SharedFormat plain,
                                           std::string subject);

}  // namespace millrace::detail
