#include <millrace/app/cli/command_line.hpp>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <functional>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/app/cli/flag_table.hpp>
#include <millrace/app/cli/flag_values.hpp>
#include <millrace/app/cli/invocation.hpp>
#include <millrace/codec/json/json_value.hpp>
#include <millrace/codec/text/text.hpp>
#include <millrace/connectors/files/file_spec.hpp>
#include <millrace/core/version.hpp>

namespace millrace::detail {
namespace {

constexpr std::size_t least_memory = std::size_t{32} << 20;
// The lifetime that is reported for a token from --oauth-token-file. librdkafka asks for a new token after four fifths
// of the lifetime. The real one is unknown, so this is short: the file's token may be about to expire.
constexpr Duration token_file_life{2500};

struct CommandInfo {
  std::string_view name;
  Command command;
  std::string_view about;
};

constexpr std::array<CommandInfo, 13> commands{{
    {"run", Command::run, "Process Kafka topics, exactly once, until SIGINT or SIGTERM"},
    {"replay", Command::replay, "Process files or topics to their end, and leave the live application alone"},
    {"bench", Command::bench, "Replay files or topics, drop the results, and print what each operator costs"},
    {"describe", Command::describe, "Print the topology, its stores and its topics"},
    {"check", Command::check, "Check that this program can continue from the application's state; changes nothing"},
    {"schemas", Command::schemas, "Print the topics' schemas, or check them against a registry or older files"},
    {"skip", Command::skip, "Move a stopped application past one record, or past offsets that were deleted"},
    {"dead-letters", Command::dead_letters,
     "List the application's dead letters, or send them back to be processed again"},
    {"reprocess", Command::reprocess,
     "Correct the results of closed windows in a range of event time, while workers run"},
    {"reset", Command::reset, "Delete a stopped application's state, and rewind its input"},
    {"state export", Command::export_state, "Write a stopped application's state as JSON Lines"},
    {"state import", Command::import_state, "Load a new application's state from JSON Lines"},
    {"forget", Command::forget, "Destroy a subject's keys, so that its sealed values read as absent"},
}};

// Returns `run`, the commands that manage a live application, and `more`. The managing commands accept all the flags of
// `run`, so that an operator can reuse a worker's command line for them.
Flags::Commands live_commands_and(const Flags::Commands& more = {}) {
  Flags::Commands all{Command::run,          Command::check,        Command::skip,         Command::reset,
                      Command::export_state, Command::import_state, Command::dead_letters, Command::reprocess};
  all.insert(all.end(), more.begin(), more.end());
  return all;
}

// Flags that are kept as text while the command line is parsed, and are turned into settings afterwards.
struct RawFlags {
  std::vector<std::string> properties;
  std::vector<std::string> property_files;
  std::string token_file;
  std::string http_token_file;
  std::vector<std::string> topic_config;
  std::string state_dir;
  /// These times depend on --time-zone, which may come later on the command line.
  std::optional<std::string> from;
  std::optional<std::string> to;
  std::optional<std::string> start_from;
};

void read_times(const RawFlags& raw, Settings& settings) {
  const Time now = SystemClock().now();
  const auto read = [&](std::string_view flag, const std::optional<std::string>& text, auto parse, auto& target) {
    if (text) with_flag_name(flag, [&] { target = parse(*text, now, settings.text.time_zone); });
  };
  read("--from", raw.from, parse_moment, settings.plan.from);
  read("--to", raw.to, parse_moment, settings.plan.to);
  read("--start-from", raw.start_from, parse_start, settings.start_from);
}

// Returns a parser of durations that also accepts the word `endless`, for an infinite duration.
auto duration_or(std::string_view endless) {
  return [endless](const std::string& text) { return text == endless ? Duration::max() : parse_duration(text); };
}

// `forget` builds no topology, so it needs none of these flags.
void add_own_flags(Flags& flags, const Program& program, Command command) {
  flags.group("This program");
  for (const Flag& flag : program.flags) {
    const auto add = [&]<class T>(T* target) {
      if constexpr (std::is_same_v<T, bool>) {
        return flags.toggle(flag.name, *target, flag.help);
      } else if constexpr (std::is_same_v<T, Duration>) {
        return flags.parsed(flag.name, "DURATION", *target, parse_duration, flag.help)->default_str(to_string(*target));
      } else {
        return flags.value(flag.name, std::is_same_v<T, std::string> ? "TEXT" : "NUMBER", *target, flag.help)
            ->capture_default_str();
      }
    };
    CLI::Option* option = std::visit(add, flag.value);
    if (flag.required && command != Command::forget) option->required()->default_str("");
  }
}

void add_reading_flags(Flags& flags, Settings& settings) {
  flags.group("Files", {Command::replay, Command::bench});
  flags.list("--input", "TOPIC=[FORMAT:]FILE", settings.inputs,
             "Read a topic from a file, a folder, a glob, or - for standard input. A file holds JSON, CSV, Avro or "
             "Parquet, and is a partition of its own",
             true);
  flags.value("--encoding", "NAME", settings.text.encoding,
              "The encoding of text files, such as windows-1252 or utf-16; UTF-8 by default");
  flags.list("--join-columns", "NAME=FIRST,SECOND", settings.text.joined_columns,
             "Give CSV files a column that holds other columns joined by a space, such as a date and a time");
  flags.group("Files", {Command::replay});
  flags.list("--output", "TOPIC=[FORMAT:]FILE", settings.outputs,
             "Write a topic to a file, to table:- for a table, or to kafka:NAME; other topics go to standard output",
             true);

  flags.list("--fill", "NAME", settings.filled_read_models,
             "Write this read model during the replay. Its target must be empty. May be repeated");
  flags.toggle(
      "--input-complete", settings.input_complete,
      "Promise that no more input will come, so that a backfill or --fill closes every window and fires every timer");
  flags.value("--report", "FILE.html", settings.report, "Also write an HTML page that shows what the replay has done");
  flags.group("Event time");
  flags.parsed("--max-delay", "DURATION|unlimited", settings.plan.max_delay, duration_or("unlimited"),
               "How far out of order records may be. Overrides each source's max_delay");
  flags.parsed("--idle-timeout", "DURATION|never", settings.plan.idle_timeout, duration_or("never"),
               "How long a partition may be quiet before its watermark moves on. Overrides each source's idle_timeout");
  const auto parse_idle_follows = [](const std::string& given) {
    return given == "clock" ? IdleFollows::clock : IdleFollows::partitions;
  };
  flags
      .parsed("--idle-follows", "", settings.plan.idle_follows, parse_idle_follows,
              "What an idle partition's watermark follows: the wall clock, or the partitions that still get records. "
              "Overrides each source's idle_follows")
      ->check(CLI::IsMember({"clock", "partitions"}));
  flags.toggle("--trust-future-times", settings.plan.trust_future_times,
               "Let event times move the watermark beyond their records' Kafka timestamps");
  flags.toggle("--allow-partial", settings.plan.allow_partial,
               "Also write the results of windows that began before the input did, although they may lack records");

  flags.group("Reading records", live_commands_and({Command::replay, Command::bench}));
  flags.toggle(
      "--custom-partitioner", settings.plan.custom_partitioner,
      "Promise that all producers use the same custom partitioner. The partitions of keys are then not checked");
  flags.value("--time-format", "FORMAT", settings.text.time_format,
              "The format of times that are neither RFC 3339 nor epoch milliseconds: a pattern such as '%d/%m/%Y "
              "%H:%M', or epoch-seconds, epoch-micros or epoch-nanos");
  flags.value("--time-zone", "ZONE", settings.text.time_zone,
              "The IANA time zone of times without an offset, in records and in flags; UTC by default");
  flags.choice("--ambiguous-time", settings.text.ambiguous_time, {"refuse", "earlier", "later"},
               "How to read a local time that a change of the clocks has repeated or skipped");
  flags.list("--null", "WORD", settings.text.null_words,
             "A word that stands for a missing value, such as NA in a CSV cell or NaN in JSON. May be repeated");
  flags.toggle("--decimal-comma", settings.text.decimal_comma, "Read numbers in text with a decimal comma, as in 1,5");
}

void add_failure_flags(Flags& flags, Settings& settings) {
  FailureOptions& failures = settings.plan.failures;
  flags.group("Records that fail", live_commands_and({Command::replay, Command::bench, Command::describe}));
  flags.choice("--on-bad-record", failures.on_bad_record, {"stop", "skip", "dead-letter"},
               "What to do with a record that cannot be read. dead-letter also applies to a record for which the "
               "program throws an exception");
  flags.value("--dead-letter-topic", "TOPIC", failures.dead_letter_topic,
              "The topic for all dead letters, instead of each source's TOPIC.dlt");
  flags.value("--retry-topic", "PREFIX", failures.retry_topic,
              "The prefix of retry topics, instead of the TOPIC.retry in TOPIC.retry.1m");
  flags.toggle("--dead-letter-origin-only", failures.origin_only,
               "Keep keys, headers and payloads out of the dead-letter and retry topics");

  flags.group("Effects", live_commands_and());
  flags.parsed("--effects-from", "beginning|now|app:OLD", settings.effects_from, parse_effects_from,
               "Which input gets a new application's effects: all of it, only new records, or what application OLD has "
               "not handled");
}

void add_kafka_flags(Flags& flags, Settings& settings, RawFlags& raw) {
  flags.group("Kafka", live_commands_and({Command::replay, Command::bench, Command::describe, Command::forget}));
  flags.value("--brokers", "HOST:PORT,...", settings.kafka.brokers, "The addresses of the Kafka brokers");
  flags.list("-X,--kafka", "KEY=VALUE", raw.properties, "A librdkafka setting, such as security.protocol=ssl");
  flags.list("--kafka-file", "KEY=FILE", raw.property_files,
             "A librdkafka setting whose value is in a file, such as sasl.password=/run/secrets/kafka");
  flags.value("--oauth-token-file", "FILE", raw.token_file,
              "A file with the OAUTHBEARER token. It is read again every 3 s");
  flags.choice(
      "--fetcher", settings.kafka.fetcher, {"batch", "librdkafka"},
      "What reads records from the brokers. librdkafka takes more CPU, and is used anyway if a -X setting needs it");

  flags.group("The application");
  flags.value("--app-id", "ID", settings.plan.app_id, "Names the consumer group, the internal topics and the state")
      ->capture_default_str();

  flags.group("The application", live_commands_and());
  flags.value("--state-dir", "DIR", raw.state_dir, "Where local state lives; by default $XDG_STATE_HOME/millrace");
  flags
      .parsed("--commit-interval", "DURATION", settings.engine.commit_interval, parse_duration,
              "How often to commit, which makes results visible")
      ->default_str(to_string(settings.engine.commit_interval));
  flags
      .parsed("--catch-up-interval", "DURATION", settings.engine.catch_up_interval, parse_duration,
              "How often to commit while far behind the input, if that is longer")
      ->default_str(to_string(settings.engine.catch_up_interval));
  flags.value("--revision", "NAME", settings.revision,
              "Names this version of the program. A new name lets a changed query or meaning keep the old state");
  flags.toggle("--create-topics", settings.topics.create_user_topics, "Create missing input and output topics");

  flags.parsed("--start-from", "earliest|latest|TIME|group:NAME", raw.start_from, std::identity(),
               "Where a new application starts to read; earliest by default");

  flags.group("Topics that are created", live_commands_and({Command::describe}));
  flags
      .value("--partitions", "N", settings.topics.partitions,
             "The number of partitions. By default, a repartition topic has as many as its source, and an input or "
             "output topic has 4")
      ->check(CLI::Range(1, 100'000));
  flags
      .value("--replication", "N", settings.topics.replication,
             "The replication factor; by default that of the most replicated input topic")
      ->check(CLI::Range(1, 100));
  flags.list("--topic-config", "KEY=VALUE", raw.topic_config, "A Kafka setting for the internal topics");
}

void add_worker_flags(Flags& flags, Settings& settings) {
  flags.group("This worker", live_commands_and({Command::replay}));
  flags.value("--threads", "N", settings.threads, "How many threads run tasks or, in a replay, read and decode files")
      ->check(CLI::Range(1, 256))
      ->capture_default_str();
  flags.group("This worker", live_commands_and());
  flags.value(
      "--instance-id", "ID", settings.instance_id,
      "A name that this worker keeps across restarts. If the worker stops, its tasks wait a minute for it to return");
  flags.toggle("--standby", settings.standby,
               "Keep a copy of every task's state, and catch up before joining the consumer group");

  flags.group("This worker", live_commands_and({Command::replay, Command::bench}));
  flags
      .value("--memory", "SIZE", settings.memory,
             "The memory for caches, RocksDB and Kafka's queues. State that does not fit stays on disk")
      ->check(CLI::Validator(
          [&](const std::string& bytes) { return std::stoull(bytes) < least_memory ? "the minimum is 32MiB" : ""; },
          ""))
      ->transform(CLI::AsSizeValue(false).description(""))
      ->default_str("512MiB");
  flags.group("This worker", live_commands_and());
  flags
      .parsed("--callback-timeout", "DURATION|never", settings.callback_timeout, duration_or("never"),
              "Stop the worker if one call of the program's own code takes longer than this")
      ->default_str(to_string(settings.callback_timeout));
}

void add_schema_flags(Flags& flags, Settings& settings) {
  flags.group("What to do with schemas", {Command::schemas});
  flags.value("--subject", "NAME", settings.schemas.subject, "Print only the schema of this subject");
  CLI::Option* against = flags.list("--against", "SUBJECT=FILE", settings.schemas.against,
                                    "Check an Avro schema against an older one; may be repeated");
  flags
      .parsed("--compatibility", "BACKWARD|FORWARD|FULL|NONE", settings.schemas.level, parse_compatibility,
              "The rule that --against checks; BACKWARD by default")
      ->needs(against);
  RegistryOptions& registry = settings.registry;
  flags.group("Schema Registry", live_commands_and({Command::replay, Command::bench, Command::schemas}));
  flags.value("--schema-registry", "URL,...", registry.url,
              "The registry that has the schemas of Avro, Protobuf and JSON Schema topics");
  flags.value("--schema-registry-user", "NAME", registry.user, "The user name for basic authentication");
  flags.value("--schema-registry-password-file", "FILE", registry.password_file,
              "A file with the password for basic authentication");
  flags.value("--schema-registry-token-file", "FILE", registry.token_file, "A file with a bearer token");
  flags.value("--schema-registry-ca-file", "FILE", registry.ca_file,
              "A PEM file with the certificate authorities to trust");
  flags.value("--schema-registry-certificate-file", "FILE", registry.certificate_file,
              "A PEM file with the client's certificate and key");
  flags.toggle("--no-register-schemas", registry.no_register,
               "Do not register output schemas. They must already be in the registry");
}

void add_key_flags(Flags& flags, KeySettings& keys) {
  flags.group("Sealed values", live_commands_and({Command::replay, Command::bench, Command::forget}));
  flags.value("--master-key-file", "FILE", keys.master_key_file,
              "A file with the key that encrypts the subjects' keys, as 64 hexadecimal digits");
  flags.value("--key-topic", "TOPIC", keys.topic, "The compacted topic with the subjects' keys")->capture_default_str();
  flags.group("Sealed values", {Command::replay, Command::bench, Command::forget});
  flags.value("--key-file", "FILE", keys.file, "A file with the subjects' keys, which is used in place of the topic");
}

void add_http_flags(Flags& flags, Settings& settings, RawFlags& raw) {
  const auto parse_address = [](const std::string& text) { return http::Address::parse(text); };
  flags.group("HTTP", live_commands_and());
  flags.parsed("--http", "HOST:PORT", settings.http.listen, parse_address,
               "Serve the stores, health checks, metrics and a live page at this address");
  flags.parsed("--advertise", "HOST:PORT", settings.http.advertise, parse_address,
               "The address at which other workers reach this one. By default it is that of --http, with the host's "
               "name in place of 0.0.0.0");
  flags.value("--http-token-file", "FILE", raw.http_token_file,
              "A file with the token that every request must carry. Required unless --http is a loopback address");
  flags.value("--http-cert-file", "FILE", settings.http.certificate_file,
              "Serve HTTPS with the certificate chain in this PEM file, and ask other workers over HTTPS too");
  flags.value("--http-key-file", "FILE", settings.http.key_file,
              "A PEM file with the certificate's private key, without a passphrase");
  flags.value("--http-ca-file", "FILE", settings.http.ca_file,
              "A PEM file with the authorities that have signed the other workers' certificates. By default the "
              "system's authorities are trusted");
}

void finish_http(HttpSettings& settings, const RawFlags& raw) {
  if (settings.advertise && !settings.listen) throw SetupError("--advertise needs --http");
  if (settings.advertise && (settings.advertise->host == "0.0.0.0" || settings.advertise->host == "::"))
    throw SetupError("--advertise needs a host by which other workers can reach this one");
  const bool has_certificate = !settings.certificate_file.empty();
  if (has_certificate && settings.key_file.empty()) throw SetupError("--http-cert-file needs --http-key-file");
  if (!has_certificate && !settings.key_file.empty()) throw SetupError("--http-key-file needs --http-cert-file");
  if (has_certificate && !settings.listen) throw SetupError("--http-cert-file needs --http");
  if (!has_certificate && settings.listen && !settings.ca_file.empty())
    throw SetupError("--http-ca-file needs --http-cert-file, because either all workers use TLS or none does");
  if (raw.http_token_file.empty()) return;
  with_flag_name("--http-token-file", [&] { settings.token = trimmed(read_secret(raw.http_token_file)); });
  if (settings.token.empty() || !std::ranges::all_of(settings.token, [](char c) { return c > ' ' && c <= '~'; })) {
    throw SetupError(fmt::format("--http-token-file: {} must hold one word of ASCII, without a byte order mark",
                                 raw.http_token_file));
  }
}

void add_command_flags(Flags& flags, Settings& settings, RawFlags& raw) {
  const auto help = [&](const char* of_reprocess, const char* of_reset, const char* of_replay) {
    if (settings.command == Command::reprocess) return of_reprocess;
    return settings.command == Command::reset ? of_reset : of_replay;
  };
  flags.group("Range", {Command::replay, Command::bench, Command::reprocess});
  flags.parsed("--from", "TIME|AGE", raw.from, std::identity(),
               help("Correct the windows that end after this event time", "",
                    "Write only complete results, from this event time on"));
  flags.group("Range", {Command::replay, Command::bench, Command::reprocess, Command::reset});
  flags.parsed("--to", "TIME|AGE", raw.to, std::identity(),
               help("Correct only the windows that end by this event time", "Rewind to this Kafka timestamp",
                    "Write only complete results, up to this event time"));

  flags.group("Correcting results", {Command::reset, Command::reprocess});
  flags.toggle("--yes", settings.confirmed, "Carry it out. Without this flag, only print what would change")
      ->envname("");
  flags.toggle("--sole-writer", settings.sole_writer,
               "Promise that only this application has written its outputs, so that rows whose writer is unknown may "
               "be replaced and deleted");
  flags.group("Correcting results", {Command::reset});
  flags.toggle("--keep-orphans", settings.keep_orphans,
               "Keep the rows of read models and compacted topics that the application no longer produces");
  flags.toggle("--keep-unknown-rows", settings.keep_unknown_rows,
               "Delete only those orphans that can be listed and that this application is known to have written");

  flags.group("What to skip", {Command::skip});
  flags.parsed("--record", "TOPIC:PARTITION:OFFSET", settings.skip_record, parse_record_place,
               "Skip one record, as named in the error message");
  flags.toggle("--lost", settings.skip_lost, "Skip the offsets that retention removed before they were read");

  flags.group("Dead letters", {Command::dead_letters});
  flags.toggle("--resend", settings.resend, "Send the waiting dead letters back to the step where they failed")
      ->envname("");
  flags.list("--letter", "TOPIC:PARTITION:OFFSET", settings.dead_letter_ids,
             "List or resend only the dead letter with this id. May be repeated");

  flags.group("State", {Command::export_state, Command::import_state});
  flags.value("--state-file", "FILE", settings.state_file,
              "The file to write or read; by default standard output or standard input");

  flags.group("Description", {Command::describe});
  flags.choice("--format", settings.format, {"text", "mermaid", "dot"}, "Print text, or the source of a diagram");
}

void add_all_flags(Flags& flags, const Program& program, Settings& settings, RawFlags& raw) {
  add_own_flags(flags, program, settings.command);
  add_command_flags(flags, settings, raw);
  add_reading_flags(flags, settings);
  add_failure_flags(flags, settings);
  add_kafka_flags(flags, settings, raw);
  add_worker_flags(flags, settings);
  add_schema_flags(flags, settings);
  add_key_flags(flags, settings.keys);
  add_http_flags(flags, settings, raw);
  flags.group("The log");
  flags.choice("--log-format", settings.log_format, {"text", "json"},
               "With json, each line of the log is a JSON object");
  flags.choice("--log-level", settings.log_level, {"debug", "info", "warning", "error"},
               "The lowest level that is logged");
}

// Finds the command among the words, and removes its name from them. Returns null if there is no command. The command
// may come after flags, so a throwaway parser tells which words are the values of flags.
const CommandInfo* take_command(const Program& program, std::vector<std::string>& words) {
  Settings settings;
  RawFlags raw;
  CLI::App app;
  Flags flags(app, std::nullopt);
  add_all_flags(flags, program, settings, raw);
  for (auto word = words.begin(); word != words.end(); ++word) {
    const auto end = word + (*word == "state" && word + 1 != words.end() ? 2 : 1);
    const std::string name = fmt::to_string(fmt::join(word, end, " "));
    if (const auto* found = std::ranges::find(commands, name, &CommandInfo::name); found != commands.end()) {
      words.erase(word, end);
      return found;
    }
    const CLI::Option* option = word->starts_with('-') ? app.get_option_no_throw(*word) : nullptr;
    if (option != nullptr && option->get_items_expected_min() > 0 && word + 1 != words.end()) ++word;
  }
  return nullptr;
}

std::string overview(const std::string& name) {
  std::string text = "Commands:\n";
  for (const CommandInfo& info : commands) text += fmt::format("  {:14}{}\n", info.name, info.about);
  return text +
         fmt::format("\n'{0} COMMAND --help' lists a command's flags, and '{0} --version' prints the version.", name);
}

KafkaSettings kafka_settings(const Program& program, const Settings& settings, const RawFlags& raw) {
  KafkaSettings kafka{settings.kafka.brokers, settings.plan.app_id,
                      kafka_properties(raw.properties, raw.property_files), program.oauth_token,
                      settings.kafka.fetcher};
  // A batch of the size that Kafka's producers allow by default must fit in any budget.
  constexpr std::size_t usual_batch = std::size_t{1280} << 10;
  kafka.fetch_limits.largest_batch = kafka.restore_limits.largest_batch =
      std::max(usual_batch, settings.memory / 5 / (settings.command == Command::run ? settings.threads : 1));
  if (!raw.token_file.empty()) {
    kafka.oauth_token = [path = raw.token_file] {
      return OAuthToken{read_secret(path), SystemClock().now() + token_file_life};
    };
    kafka.oauth_token();
  }
  return kafka;
}

std::filesystem::path default_state_dir() {
  if (const char* state = std::getenv("XDG_STATE_HOME"); state != nullptr && *state != 0) {
    return std::filesystem::path(state) / "millrace";
  }
  if (const char* home = std::getenv("HOME")) return std::filesystem::path(home) / ".local/state/millrace";
  throw SetupError("there is no home directory to keep state in; pass --state-dir");
}

std::string json_log_line(log::Level level, std::string_view message) {
  constexpr std::array levels{"debug", "info", "warning", "error"};
  return Json::object({{"time", to_string(SystemClock().now())},
                       {"level", levels[static_cast<std::size_t>(level)]},
                       {"message", message}})
      .dump();
}

}  // namespace

std::optional<Settings> read_command_line(const Program& program, std::span<const char* const> arguments) {
  const std::string name = std::filesystem::path(arguments.front()).filename();
  std::vector<std::string> words(arguments.begin() + 1, arguments.end());
  const CommandInfo* command = take_command(program, words);

  Settings settings;
  if (command != nullptr) settings.command = command->command;
  settings.plan.app_id = name;
  RawFlags raw;
  CLI::App app(command != nullptr ? std::string(command->about) : program.about);
  app.usage(fmt::format("Usage: {} {} [FLAGS]", name, command != nullptr ? command->name : "COMMAND"));
  app.get_formatter()->column_width(44);
  app.set_config("--config", "", "Read flags from a file of 'name = value' lines")->envname("MILLRACE_CONFIG");
  app.allow_config_extras(CLI::config_extras_mode::error);
  Flags flags(app, command != nullptr ? std::optional(command->command) : std::nullopt);
  add_all_flags(flags, program, settings, raw);
  if (settings.command == Command::forget) {
    app.usage(fmt::format("Usage: {} forget SUBJECT... [FLAGS]", name));
    app.add_option("SUBJECT", settings.subjects, "The id with which the values were sealed")->configurable(false);
  }

  if (words == std::vector<std::string>{"--version"} && command == nullptr) {
    fmt::print("{}{}{} (millrace {})\n", name, program.version.empty() ? "" : " ", program.version, library_version);
    return std::nullopt;
  }
  const bool wants_help = std::ranges::count(words, "--help") + std::ranges::count(words, "-h") > 0;
  if (wants_help) {
    fmt::print("{}{}\n", app.help(), command != nullptr ? "" : "\n" + overview(name));
    return std::nullopt;
  }
  if (command == nullptr) {
    const bool mistyped = !words.empty() && !words.front().starts_with('-');
    throw SetupError((mistyped ? "'" + words.front() + "' is not a command.\n\n" : "a command is needed.\n\n") +
                     overview(name));
  }
  flags.refuse_misplaced(words, command->name);
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::ConfigError& error) {
    const std::string_view what = error.what();
    throw SetupError(
        fmt::format("{} has the unknown setting {}; each line is 'name = value', with a flag's name and no [section]",
                    app.get_config_ptr()->as<std::string>(), what.substr(what.rfind(' ') + 1)));
  } catch (const CLI::ParseError& error) {
    throw SetupError(fmt::format("{}; '{} {} --help' lists the flags", error.what(), name, command->name));
  }

  read_times(raw, settings);
  settings.invocation = show_invocation(arguments.front(), words);
  settings.kafka = kafka_settings(program, settings, raw);
  settings.topics.config = parse_properties("--topic-config", raw.topic_config);
  settings.has_start_from = raw.start_from.has_value();
  if (program.prepare) program.prepare(settings);
  if (settings.command == Command::replay || settings.command == Command::bench)
    settings.plan.has_several_files = files::has_topic_of_several_files(settings.inputs);
  if (settings.kafka.brokers.empty() && std::ranges::count(live_commands_and(), settings.command) > 0) {
    throw SetupError(fmt::format("'{}' needs --brokers; to read files, use 'replay --input'", command->name));
  }
  if (settings.command == Command::run) {
    settings.state_dir = raw.state_dir.empty() ? default_state_dir() : std::filesystem::path(raw.state_dir);
    finish_http(settings.http, raw);
  }
  if (settings.command == Command::dead_letters) settings.plan.failures.on_bad_record = OnBadRecord::dead_letter;
  // One configuration file or environment may serve all commands, so neither may decide what is deleted or sent back.
  // --yes, --resend and the range of a reset or a reprocess count only if they are on the command line itself.
  const auto typed = [&](std::string_view flag) {
    return std::ranges::any_of(words, [&](const std::string& word) { return word.substr(0, word.find('=')) == flag; });
  };
  settings.resend = settings.resend && typed("--resend");
  settings.confirmed = settings.confirmed && typed("--yes");
  if (settings.command == Command::reprocess) {
    if (!typed("--from")) throw SetupError("'reprocess' needs --from, the first event time whose results it corrects");
    settings.reprocess_from = settings.plan.from;
    settings.reprocess_to = typed("--to") ? settings.plan.to : time_after_all;
    if (settings.reprocess_from >= settings.reprocess_to)
      throw SetupError("--from must be before --to; as ages, --from is the greater");
  }
  if (settings.command == Command::reset) {
    const bool to_time = typed("--to");
    settings.start_from = {to_time ? StartFrom::Kind::time : StartFrom::Kind::earliest, settings.plan.to};
  }
  if (const StartFrom& start = settings.start_from;
      start.kind == StartFrom::Kind::time && start.time > SystemClock().now()) {
    throw SetupError(fmt::format("{} is in the future, so all present input would be skipped", to_string(start.time)));
  }
  if (settings.command != Command::replay && settings.command != Command::bench) {
    settings.plan.from = time_before_all;
    settings.plan.to = time_after_all;
  }
  return settings;
}

void apply_log_settings(const Settings& settings) {
  log::set_level(settings.log_level);
  log::set_format(settings.log_format == LogFormat::json ? json_log_line : nullptr);
}

}  // namespace millrace::detail
