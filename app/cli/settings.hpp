#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <millrace/app/erasure/key_settings.hpp>
#include <millrace/codec/schema/schema_format.hpp>
#include <millrace/codec/text/text_rules.hpp>
#include <millrace/connectors/http/message.hpp>
#include <millrace/connectors/kafka/admin/provision.hpp>
#include <millrace/core/log.hpp>
#include <millrace/engine/context/context.hpp>

namespace millrace::detail {

enum class Command {
  run,
  replay,
  bench,
  describe,
  check,
  schemas,
  reset,
  reprocess,
  skip,
  dead_letters,
  export_state,
  import_state,
  forget
};
enum class DescribeFormat { text, mermaid, dot };

/// `--effects-from`: the point in the input from which a new application runs its effects.
struct EffectsFrom {
  enum class Kind { beginning, now, app };
  Kind kind = Kind::beginning;
  std::string app;
};

enum class LogFormat { text, json };

struct HttpSettings {
  std::optional<http::Address> listen;
  std::optional<http::Address> advertise;
  /// Empty if requests need no token.
  std::string token;
  /// The server's certificate and key. Both are empty for plain HTTP.
  std::string certificate_file;
  std::string key_file;
  /// The authorities by which other workers' certificates are verified. Empty for the system's.
  std::string ca_file;
};

/// The flags of the `schemas` command.
struct SchemaSettings {
  std::string subject;
  std::vector<std::string> against;
  Compatibility level = Compatibility::backward;
};

/// The values of all flags, wherever they were set. Commands read this struct, and so need not know the parser.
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
  KeySettings keys;
  log::Level log_level = log::Level::info;
  LogFormat log_format = LogFormat::text;

  /// Each application keeps its state in a subdirectory that is named after its --app-id.
  std::filesystem::path state_dir;
  std::size_t memory = std::size_t{512} << 20;
  Duration callback_timeout{60'000};

  int threads = 1;
  std::string instance_id;
  bool standby = false;
  StartFrom start_from;
  /// Whether `start_from` is more than a default.
  bool has_start_from = false;
  std::optional<EffectsFrom> effects_from;

  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  /// The read models that a replay writes.
  std::vector<std::string> filled_read_models;
  std::string report;
  bool input_complete = false;

  DescribeFormat format = DescribeFormat::text;

  /// Set by `--yes`. Without it, `reset` and `reprocess` only print what they would do.
  bool confirmed = false;
  /// The event times whose results `reprocess` corrects.
  Time reprocess_from = time_before_all;
  Time reprocess_to = time_after_all;
  /// Rows of outputs whose writer is not known count as the application's own.
  bool sole_writer = false;
  bool keep_orphans = false;
  bool keep_unknown_rows = false;
  /// Empty without `--revision`.
  std::string revision;
  std::optional<RecordPlace> skip_record;
  bool skip_lost = false;
  /// Set by `dead-letters --resend`.
  bool resend = false;
  /// The dead letters to list or resend. Empty means all of them.
  std::vector<std::string> dead_letter_ids;
  /// The file that `state export` writes and `state import` reads.
  std::string state_file = "-";
  /// The subjects whose keys `forget` destroys.
  std::vector<std::string> subjects;

  /// The command line, quoted for a shell, without the command's name and without secrets. Error messages build a
  /// `skip` command from it.
  std::string invocation;
};

}  // namespace millrace::detail
