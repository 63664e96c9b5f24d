#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <millrace/codec/schema/schema_format.hpp>
#include <millrace/codec/text/text_rules.hpp>
#include <millrace/connectors/http/message.hpp>
#include <millrace/connectors/kafka/admin/provision.hpp>
#include <millrace/core/log.hpp>
#include <millrace/engine/context/context.hpp>
#include <millrace/engine/io/record_place.hpp>

namespace millrace::detail {

enum class Command {
  run,
  replay,
  bench,
  describe,
  check,
  schemas,
  reset,
  skip,
  dead_letters,
  export_state,
  import_state
};
enum class DescribeFormat { text, mermaid, dot };

/// The input for which a new application's effects are on.
struct EffectsFrom {
  enum class Kind { beginning, now, app };
  Kind kind = Kind::beginning;
  std::string app;
};

enum class LogFormat { text, json };

struct HttpSettings {
  std::optional<http::Address> listen;
  std::optional<http::Address> advertise;
  /// Empty if there is none.
  std::string token;
};

/// What `schemas` does.
struct SchemaSettings {
  std::string subject;
  std::vector<std::string> against;
  Compatibility level = Compatibility::backward;
};

/// All that the command line says.
struct Settings {
  Command command = Command::describe;
  PlanOptions plan;
  EngineSettings engine;
  TextOptions text;
  KafkaSettings kafka;
  kafka::TopicSettings topics;
  RegistryOptions registry;
  SchemaSettings schemas;
  HttpSettings http;
  log::Level log_level = log::Level::info;
  LogFormat log_format = LogFormat::text;

  /// Each application has a directory of its own in it.
  std::filesystem::path state_dir;
  std::size_t memory = std::size_t{512} << 20;
  Duration callback_timeout{60'000};

  int threads = 1;
  std::string instance_id;
  bool standby = false;
  StartFrom start_from;
  std::optional<EffectsFrom> effects_from;

  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  /// The read models that a replay writes.
  std::vector<std::string> filled_read_models;
  std::string report;
  bool input_complete = false;

  DescribeFormat format = DescribeFormat::text;

  /// Whether `reset` acts, rather than say what it would do.
  bool confirmed = false;
  std::optional<RecordPlace> skip_record;
  bool skip_lost = false;
  /// Whether `dead-letters` sends them back, and the ids of those that it is about, if not all.
  bool resend = false;
  std::vector<std::string> dead_letter_ids;
  /// What `state export` writes and `state import` reads.
  std::string state_file = "-";

  /// This command line as a shell would take it, less its command and its secrets.
  std::string invocation;
};

}  // namespace millrace::detail
