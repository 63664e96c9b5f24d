#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <millrace/codec/json/json_value.hpp>
#include <millrace/codec/schema/registry_options.hpp>
#include <millrace/connectors/http/client.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail {

struct Schema {
  /// `AVRO`, `PROTOBUF` or `JSON`.
  std::string type;
  std::string text;
  /// The schemas that this one refers to. For an Avro schema that was fetched, the list also has the indirect
  /// references, and each schema comes after those that it needs.
  std::vector<Schema> references;
  /// Set only in a reference. The name is also the subject under which the reference is registered.
  std::string name;
};

/// The registry has not answered, or has said to try again.
class RegistryAway : public SystemFault {
 public:
  using SystemFault::SystemFault;
};

/// A client of a Schema Registry's REST interface. Safe from any thread.
///
/// Each HTTP request may take five seconds. A method throws `RegistryAway` if a retry may help, and `SystemFault` if
/// the registry refuses the request.
class Registry {
 public:
  /// Throws `SetupError`.
  explicit Registry(RegistryOptions options);

  /// Returns nothing if the registry has no such schema. `id` is the four bytes from a record, or the sixteen bytes of
  /// a GUID. `serialized` asks for a Protobuf schema as a descriptor. Throws `BadRecord` if `id` is a GUID and the
  /// registry cannot look up GUIDs.
  [[nodiscard]] std::optional<Schema> fetch(std::string_view id, bool serialized);
  [[nodiscard]] std::optional<Schema> latest(const std::string& subject);

  /// Returns the schema's id. Registers the schema and its references if they are missing, unless the options forbid
  /// it.
  [[nodiscard]] std::int32_t identify(const std::string& subject, const Schema& schema);

  /// Returns the reasons why `identify` would fail. Registers nothing.
  [[nodiscard]] std::vector<std::string> objections(const std::string& subject, const Schema& schema);

 private:
  struct Answer {
    int status = 0;
    /// The `error_code` in the body, or 0.
    std::int64_t code = 0;
    Json body;

    /// A 404 that names no missing subject, version or schema.
    [[nodiscard]] bool is_unknown_route() const { return status == 404 && code / 100 != 404; }
  };

  /// A reference that has been followed.
  struct Visit {
    std::string name;
    std::string path;
  };

  http::Response send(const std::string& url, const std::string& path, const Json& posted);
  Answer request(const std::string& path, const Json& posted = {});
  Answer request_from(const std::string& url, const std::string& path, const Json& posted);
  std::optional<Answer> request_if_served(const std::string& path, const Json& posted = {});
  Answer look_up(const std::string& subject, const Json& described);
  [[noreturn]] void refuse(const std::string& doing, const Answer& answer) const;
  Schema with_references(const Json& found, bool serialized);
  void add_references(const Json& found, std::vector<Visit>& seen, std::vector<Schema>& all);
  std::optional<Json> describe(const Schema& schema, bool registers);

  RegistryOptions options_;
  std::vector<std::string> urls_;
  http::Client client_;
  /// Guards the members below.
  std::mutex mutex_;
  std::size_t current_ = 0;
  bool has_answered_ = false;
};

}  // namespace millrace::detail
