#pragma once

#include <memory>
#include <string>
#include <vector>

#include <millrace/codec/format.hpp>
#include <millrace/codec/schema/registry_options.hpp>

// All that the library itself knows of schemas. The optional components implement it, and a program's codecs are its
// only way to them, so it links none that it does not use.
namespace millrace::detail {

/// The headers in which newer clients name a record's schema.
inline constexpr std::string_view key_schema_header = "__key_schema_id";
inline constexpr std::string_view value_schema_header = "__value_schema_id";

enum class Compatibility { backward, forward, full, none };

/// Cuts a file that holds its own schema into records, which the format that has made it can read.
class ContainerCutter {
 public:
  struct Cut {
    enum class Kind { record, damage, starved, ended };
    Kind kind = Kind::starved;
    /// The record, or the cause of the damage. It lasts until the next call.
    std::string_view bytes;
    /// What the format needs before a record's bytes.
    std::string_view prefix;
  };

  virtual ~ContainerCutter() = default;
  /// Call it after `starved`, with nothing at the end of the file.
  virtual void feed(std::string_view bytes) = 0;
  /// Throws `Error` if it is no such file, or none of its records could be read.
  virtual Cut next() = 0;
};

/// A format whose records name their schemas in a registry. Until it is connected, it writes and reads the id 0 for its
/// own schema, which is all that a test driver needs. Safe from any thread.
class SchemaFormat : public Format {
 public:
  using Format::Format;

  /// For people. Empty if it has no schema of its own.
  [[nodiscard]] virtual std::string shown_schema() const = 0;
  /// Empty for `TOPIC-key` or `TOPIC-value`.
  [[nodiscard]] virtual const std::string& own_subject() const = 0;

  /// Asks nothing yet. Throws `SetupError`.
  virtual void connect(const RegistryOptions& options) const = 0;

  /// Registers its schema, or looks it up. Returns false if the registry does not answer. Throws `Error` for a refusal.
  [[nodiscard]] virtual bool prepare_output(const std::string& subject) const = 0;

  /// False while the record's schema is being fetched. `read` would then wait for it.
  [[nodiscard]] virtual bool ready(const Payload& payload) const = 0;

  /// What keeps it from writing, or from reading, under that subject. Each throws `Error` if it cannot tell.
  [[nodiscard]] virtual std::vector<std::string> faults_in_registry(const std::string& subject, bool writes) const = 0;
  [[nodiscard]] virtual std::vector<std::string> faults_against(std::string_view older, Compatibility level) const = 0;

  /// Null if it has no such files. It must not outlive the format.
  [[nodiscard]] virtual std::unique_ptr<ContainerCutter> cutter() const { return nullptr; }
};

/// Of a topic's keys and values. Each is null unless its codec has schemas.
struct TopicSchemas {
  TopicSchemas() = default;
  TopicSchemas(const SharedFormat& keys, const SharedFormat& values)
      : key(std::dynamic_pointer_cast<const SchemaFormat>(keys)),
        value(std::dynamic_pointer_cast<const SchemaFormat>(values)),
        has_raw_keys(keys && keys->is_raw()),
        has_raw_values(values && values->is_raw()) {}

  [[nodiscard]] bool any() const { return key || value; }

  std::shared_ptr<const SchemaFormat> key;
  std::shared_ptr<const SchemaFormat> value;
  /// Such bytes may have a schema that the program knows nothing of.
  bool has_raw_keys = false;
  bool has_raw_values = false;
};

}  // namespace millrace::detail
