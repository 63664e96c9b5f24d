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
  /// Those that it refers to. Of an Avro one that was fetched: all, however indirectly, each after those that it needs.
  std::vector<Schema> references;
  /// Of a reference: its name, which is also the subject that it is registered under.
  std::string name;
};

/// The registry has not answered, or has said to try again.
class RegistryAway : public SystemFault {
 public:
  using SystemFault::SystemFault;
};

/// A Schema Registry's REST interface. Safe from any thread.
///
/// Each call waits five seconds at most for each request. It throws `RegistryAway`, or `SystemFault` for a refusal.
class Registry {
 public:
  /// Throws `SetupError`.
  explicit Registry(RegistryOptions options);

  /// Nothing if there is none. An `id` is a record's four bytes, or the sixteen of a GUID. `serialized` asks for a
  /// Protobuf schema as a descriptor. Throws `BadRecord` for a GUID if the registry has no route for them.
  [[nodiscard]] std::optional<Schema> fetch(std::string_view id, bool serialized);
  [[nodiscard]] std::optional<Schema> latest(const std::string& subject);

  /// Registers it with its references, or only looks them up, as the options say. Returns its id.
  [[nodiscard]] std::int32_t identify(const std::string& subject, const Schema& schema);

  /// Why `identify` would fail. It registers nothing.
  [[nodiscard]] std::vector<std::string> objections(const std::string& subject, const Schema& schema);

 private:
  struct Answer {
    int status = 0;
    /// The registry's own, or 0.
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
  /// Guards the rest.
  std::mutex mutex_;
  std::size_t current_ = 0;
  bool has_answered_ = false;
};

}  // namespace millrace::detail
