#pragma once

#include <memory>
#include <string>
#include <vector>

#include <millrace/codec/format.hpp>
#include <millrace/codec/schema/registry_options.hpp>

// The interfaces through which the core library uses Avro and Protobuf schemas. The optional components implement them.
// The library reaches an implementation only through a program's codecs, so a program links only the components that it
// uses.
namespace millrace::detail {

/// The headers in which newer clients name a record's schema.
inline constexpr std::string_view key_schema_header = "__key_schema_id";
inline constexpr std::string_view value_schema_header = "__value_schema_id";

enum class Compatibility { backward, forward, full, none };

/// Splits a file that contains its own schema, such as an Avro container file, into records. The format that created
/// this object can read those records.
class ContainerCutter {
 public:
  struct Cut {
    enum class Kind { record, damage, starved, ended };
    Kind kind = Kind::starved;
    /// The record's bytes, or a description of the damage. The view is valid until the next call.
    std::string_view bytes;
    /// The bytes to put before the record's own, so that the format can read it.
    std::string_view prefix;
  };

  virtual ~ContainerCutter() = default;
  /// Supplies more of the file after `next` has returned `starved`. Pass empty bytes at the end of the file.
  virtual void feed(std::string_view bytes) = 0;
  /// Returns the next record. Throws `Error` if the file is not of this format, or if none of its records could be
  /// read.
  virtual Cut next() = 0;
};

/// A format whose records refer to their schemas in a Schema Registry. Until `connect` is called, it writes and reads
/// its own schema under the id 0, which is enough for a test driver. Any thread may use it.
class SchemaFormat : public Format {
 public:
  using Format::Format;

  /// Returns the format's own schema as text for the user, or an empty string if it has none.
  [[nodiscard]] virtual std::string shown_schema() const = 0;
  /// Returns the subject that the program has chosen, or an empty string for the default of `TOPIC-key` or
  /// `TOPIC-value`.
  [[nodiscard]] virtual const std::string& own_subject() const = 0;

  /// Sets the registry to use, but makes no request yet. Throws `SetupError` if the options are wrong.
  virtual void connect(const RegistryOptions& options) const = 0;

  /// Registers the format's schema under `subject`, or looks it up. Returns false if the registry does not answer.
  /// Throws `Error` if the registry refuses.
  [[nodiscard]] virtual bool prepare_output(const std::string& subject) const = 0;

  /// Returns false while the record's schema is being fetched. `read` would block in that case.
  [[nodiscard]] virtual bool ready(const Payload& payload) const = 0;

  /// These list incompatibilities. The first says what prevents writing, or reading, under `subject`. The second
  /// compares the format's schema with an `older` one. Both throw `Error` if they cannot tell.
  [[nodiscard]] virtual std::vector<std::string> faults_in_registry(const std::string& subject, bool writes) const = 0;
  [[nodiscard]] virtual std::vector<std::string> faults_against(std::string_view older, Compatibility level) const = 0;

  /// Returns null if the format has no container files. The result must not outlive the format.
  [[nodiscard]] virtual std::unique_ptr<ContainerCutter> cutter() const { return nullptr; }
};

/// The schema formats of a topic's keys and values. Each is null if its codec has no schemas.
struct TopicSchemas {
  TopicSchemas() = default;
  TopicSchemas(const SharedFormat& keys, const SharedFormat& values)
      : key(std::dynamic_pointer_cast<const SchemaFormat>(keys)),
        value(std::dynamic_pointer_cast<const SchemaFormat>(values)),
        has_raw_keys(keys && keys->is_raw()),
        has_raw_values(values && values->is_raw()),
        key_traits(keys ? keys->traits() : FormatTraits()),
        value_traits(values ? values->traits() : FormatTraits()) {}

  [[nodiscard]] bool any() const { return key || value; }

  std::shared_ptr<const SchemaFormat> key;
  std::shared_ptr<const SchemaFormat> value;
  /// True if the keys or values are passed on as raw bytes, which may have a schema that the program does not know
  /// about.
  bool has_raw_keys = false;
  bool has_raw_values = false;
  FormatTraits key_traits;
  FormatTraits value_traits;
};

}  // namespace millrace::detail
