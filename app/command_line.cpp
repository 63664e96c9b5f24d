#include <millrace/app/command_line.hpp>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <millrace/app/properties.hpp>

namespace millrace::detail {
namespace {

struct CommandInfo {
  std::string_view name;
  Command command;
  std::string_view about;
};

constexpr std::array<CommandInfo, 3> commands{{
    {"run", Command::run, "Process Kafka topics, exactly once, until SIGINT or SIGTERM"},
    {"replay", Command::replay, "Process files or topics to their end, and leave the live application alone"},
    {"describe", Command::describe, "Print the topology, its stores and its topics"},
}};

// One flat parser knows every flag, so that one file or environment serves all commands. The flags of other commands
// are hidden from --help, and refused on the command line itself.
class Flags {
 public:
  Flags(CLI::App& app, std::optional<Command> command) : app_(app), command_(command) {}

  Flags& group(std::string title, std::initializer_list<Command> takers) {
    applies_ = !command_ ? takers.size() == commands.size() : std::ranges::count(takers, *command_) > 0;
    title_ = applies_ ? std::move(title) : "";
    return *this;
  }

  template <class T>
  CLI::Option* value(const std::string& name, const std::string& type, T& target, const std::string& help) {
    return finish(app_.add_option(name, target, help)->type_name(type));
  }

  template <class Read>
  CLI::Option* text(const std::string& name, const std::string& type, const Read& read, const std::string& help) {
    const std::function<void(const std::string&)> named = [name, read](const std::string& given) {
      try {
        read(given);
      } catch (const SetupError& error) {
        throw SetupError(fmt::format("{}: {}", name, error.what()));
      }
    };
    return finish(app_.add_option_function(name, named, help)->type_name(type));
  }

  template <class T>
  CLI::Option* choice(const std::string& name, T& target, const std::vector<std::string>& names,
                      const std::string& help) {
    const auto read = [&target, names](const std::string& given) {
      target = static_cast<T>(std::ranges::find(names, given) - names.begin());
    };
    return text(name, "", read, help)
        ->check(CLI::IsMember(names))
        ->default_str(names[static_cast<std::size_t>(target)]);
  }

  CLI::Option* list(const std::string& name, const std::string& type, std::vector<std::string>& target,
                    const std::string& help, bool several_at_once = false) {
    return value(name, type, target, help)->allow_extra_args(several_at_once);
  }

  CLI::Option* toggle(const std::string& name, bool& target, const std::string& help) {
    return finish(app_.add_flag(name, target, help));
  }

  void refuse_misplaced(const std::vector<std::string>& words, std::string_view command) const {
    for (const std::string& word : words) {
      const std::string name = word.substr(0, word.find('='));
      if (std::ranges::count(foreign_, app_.get_option_no_throw(name)) > 0 && name.starts_with('-')) {
        throw SetupError(fmt::format("{} does not apply to '{}'", name, command));
      }
    }
  }

 private:
  CLI::Option* finish(CLI::Option* option) {
    std::string variable = "MILLRACE_" + option->get_single_name();
    std::ranges::transform(variable, variable.begin(), [](char c) { return c == '-' ? '_' : std::toupper(c); });
    if (!applies_) foreign_.push_back(option);
    return option->group(title_)->envname(variable);
  }

  CLI::App& app_;
  std::optional<Command> command_;
  std::string title_;
  bool applies_ = true;
  std::vector<const CLI::Option*> foreign_;
};

// Settings that are gathered as text and read once parsing is over.
struct Gathered {
  std::vector<std::string> properties;
  std::vector<std::string> topic_config;
  std::string state_dir;
};

auto duration_or(std::string_view endless, std::optional<Duration>& target) {
  return [endless, &target](const std::string& text) {
    target = text == endless ? Duration::max() : parse_duration(text);
  };
}

auto duration_into(Duration& target) {
  return [&target](const std::string& text) { target = parse_duration(text); };
}

void add_own_flags(Flags& flags, const Program& program) {
  flags.group("This program", {Command::run, Command::replay, Command::describe});
  for (const Flag& flag : program.flags) {
    const auto add = [&]<class T>(T* target) {
      if constexpr (std::is_same_v<T, bool>) {
        return flags.toggle(flag.name, *target, flag.help);
      } else if constexpr (std::is_same_v<T, Duration>) {
        return flags.text(flag.name, "DURATION", duration_into(*target), flag.help)->default_str(to_string(*target));
      } else {
        return flags.value(flag.name, std::is_same_v<T, std::string> ? "TEXT" : "NUMBER", *target, flag.help)
            ->capture_default_str();
      }
    };
    CLI::Option* option = std::visit(add, flag.value);
    if (flag.required) option->required()->default_str("");
  }
}

void add_reading_flags(Flags& flags, Settings& settings) {
  flags.group("Files", {Command::replay});
  flags.list("--input", "TOPIC=[FORMAT:]FILE", settings.inputs,
             "Read a topic from a JSON Lines or CSV file, or - for standard input. Each file is a partition", true);
  flags.list("--output", "TOPIC=[FORMAT:]FILE", settings.outputs,
             "Write a topic to a file, or to table:- for a table; other topics go to standard output", true);

  flags.group("Event time", {Command::run, Command::replay, Command::describe});
  flags.text("--max-delay", "DURATION|unlimited", duration_or("unlimited", settings.plan.max_delay),
             "How far out of order records may be; overrides the sources' own");
  flags.text("--idle-timeout", "DURATION|never", duration_or("never", settings.plan.idle_timeout),
             "How long a partition may be quiet before it follows the wall clock; overrides the sources' own");
  flags.toggle("--trust-future-times", settings.plan.trust_future_times,
               "Let event times move the watermark beyond their records' Kafka timestamps");

  flags.group("Reading records", {Command::run, Command::replay});
  flags.choice("--on-bad-record", settings.engine.on_bad_record, {"stop", "skip"},
               "What a record that cannot be read does");
  flags.value("--time-format", "FORMAT", settings.text.time_format,
              "For times that are neither RFC 3339 nor epoch milliseconds: a pattern such as '%d/%m/%Y %H:%M', or "
              "epoch-seconds, epoch-micros or epoch-nanos");
  flags.value("--time-zone", "ZONE", settings.text.time_zone, "The IANA zone of times that name none; UTC by default");
  flags.toggle("--decimal-comma", settings.text.decimal_comma, "Numbers in text are written 1,5");
}

void add_kafka_flags(Flags& flags, Settings& settings, Gathered& gathered) {
  flags.group("Kafka", {Command::run, Command::replay});
  flags.value("--brokers", "HOST:PORT,...", settings.kafka.brokers, "The cluster");
  flags.list("-X,--kafka", "KEY=VALUE", gathered.properties, "A librdkafka setting, such as security.protocol=ssl");

  flags.group("The application", {Command::run, Command::replay, Command::describe});
  flags.value("--app-id", "ID", settings.plan.app_id, "Names the consumer group, the internal topics and the state")
      ->capture_default_str();

  flags.group("The application", {Command::run});
  flags.value("--state-dir", "DIR", gathered.state_dir, "Where local state lives; by default $XDG_STATE_HOME/millrace");
  flags
      .text("--commit-interval", "DURATION", duration_into(settings.engine.commit_interval),
            "How often results become visible")
      ->default_str(to_string(settings.engine.commit_interval));
  flags.toggle("--create-topics", settings.topics.create_user_topics, "Create missing input and output topics");

  flags.group("Topics that are created", {Command::run, Command::describe});
  flags
      .value("--partitions", "N", settings.topics.partitions,
             "By default, a repartition topic has as many as its source, and an input or output has 4")
      ->check(CLI::Range(1, 100'000));
  flags.value("--replication", "N", settings.topics.replication, "By default, the broker's")->check(CLI::Range(1, 100));
  flags.list("--topic-config", "KEY=VALUE", gathered.topic_config, "A setting of internal topics");
}

// Removes the command's word. It may come after flags, but a flag's value is never it.
const CommandInfo* take_command(const Program& program, std::vector<std::string>& words) {
  Settings settings;
  Gathered gathered;
  CLI::App app;
  Flags flags(app, std::nullopt);
  add_own_flags(flags, program);
  add_reading_flags(flags, settings);
  add_kafka_flags(flags, settings, gathered);
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (const auto* found = std::ranges::find(commands, *word, &CommandInfo::name); found != commands.end()) {
      words.erase(word);
      return found;
    }
    const CLI::Option* option = word->starts_with('-') ? app.get_option_no_throw(*word) : nullptr;
    if (option != nullptr && option->get_items_expected_min() > 0 && word + 1 != words.end()) ++word;
  }
  return nullptr;
}

std::string overview(const std::string& name) {
  std::string text = "Commands:\n";
  for (const CommandInfo& info : commands) text += fmt::format("  {:10}{}\n", info.name, info.about);
  return text + fmt::format("\n'{} COMMAND --help' lists a command's flags.", name);
}

std::filesystem::path default_state_dir() {
  if (const char* state = std::getenv("XDG_STATE_HOME"); state != nullptr && *state != 0) {
    return std::filesystem::path(state) / "millrace";
  }
  if (const char* home = std::getenv("HOME")) return std::filesystem::path(home) / ".local/state/millrace";
  throw SetupError("there is no home directory to keep state in; pass --state-dir");
}

}  // namespace

std::optional<Settings> read_command_line(const Program& program, std::span<const char* const> arguments) {
  const std::string name = std::filesystem::path(arguments.front()).filename();
  std::vector<std::string> words(arguments.begin() + 1, arguments.end());
  const CommandInfo* command = take_command(program, words);

  Settings settings{.plan = {.app_id = name}};
  Gathered gathered;
  CLI::App app(command != nullptr ? std::string(command->about) : program.about);
  app.usage(fmt::format("Usage: {} {} [FLAGS]", name, command != nullptr ? command->name : "COMMAND"));
  app.get_formatter()->column_width(44);
  app.set_config("--config", "", "Read flags from a file of 'name = value' lines")->envname("MILLRACE_CONFIG");
  app.allow_config_extras(CLI::config_extras_mode::error);
  Flags flags(app, command != nullptr ? std::optional(command->command) : std::nullopt);
  add_own_flags(flags, program);
  add_reading_flags(flags, settings);
  add_kafka_flags(flags, settings, gathered);
  flags.group("Description", {Command::describe});
  flags.choice("--format", settings.format, {"text", "mermaid", "dot"}, "Text, or a diagram");
  flags.group("The log", {Command::run, Command::replay, Command::describe});
  flags.choice("--log-level", settings.log_level, {"debug", "info", "warning", "error"}, "The least that is logged");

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
    throw SetupError(fmt::format("{} has the unknown setting {}; its names are those of the flags",
                                 app.get_config_ptr()->as<std::string>(), what.substr(what.rfind(' ') + 1)));
  } catch (const CLI::ParseError& error) {
    throw SetupError(fmt::format("{}; '{} {} --help' lists the flags", error.what(), name, command->name));
  }

  settings.command = command->command;
  settings.kafka.client_id = settings.plan.app_id;
  settings.kafka.properties = parse_properties("-X", gathered.properties);
  settings.topics.config = parse_properties("--topic-config", gathered.topic_config);
  if (settings.command == Command::run) {
    if (settings.kafka.brokers.empty()) throw SetupError("'run' needs --brokers; to read files, use 'replay --input'");
    settings.state_dir = gathered.state_dir.empty() ? default_state_dir() : std::filesystem::path(gathered.state_dir);
  }
  return settings;
}

}  // namespace millrace::detail
