// Runs a script of SQL, with every command of a millrace program.
#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iterator>

#include <fmt/format.h>
#include <unistd.h>

#include <millrace/app/cli/main.hpp>
#include <millrace/app/cli/settings.hpp>
#include <millrace/connectors/files/file_spec.hpp>
#include <millrace/connectors/keyring/keyring.hpp>
#include <millrace/sql/session.hpp>
#include <millrace/sql/syntax/tokens.hpp>

namespace {

namespace mr = millrace;
namespace sql = mr::detail::sql;
using mr::detail::Command;
using mr::detail::Settings;

sql::Script read_script(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string content(sql::largest_script + 1, '\0');
  content.resize(file.read(content.data(), std::ssize(content)).gcount());
  if (!file.is_open() || file.bad())
    throw mr::SetupError(fmt::format("cannot read --sql {}: {}", path, std::strerror(errno)));
  return {path, content};
}

bool names_topic(const std::vector<std::string>& flags, const std::string& topic) {
  return std::ranges::any_of(flags, [&](const std::string& flag) { return flag.starts_with(topic + '='); });
}

sql::Deployment deployment_for(const Settings& settings) {
  using Outputs = sql::Deployment::Outputs;
  const bool is_replay = settings.command == Command::replay || settings.command == Command::bench;
  const bool only_describes = settings.command == Command::describe || settings.command == Command::schemas;
  const auto is_backfill = [](const std::string& output) { return output.find("=kafka:") == output.find('='); };
  const bool publishes = std::ranges::any_of(settings.outputs, is_backfill) || !settings.filled_read_models.empty();
  sql::Deployment deployment{.outputs = only_describes            ? Outputs::unknown
                                        : is_replay && !publishes ? Outputs::files
                                                                  : Outputs::topics,
                             .takes_requests = true,
                             .may_read_files = is_replay || only_describes,
                             .has_range = is_replay && (settings.plan.from != mr::detail::time_before_all ||
                                                        settings.plan.to != mr::detail::time_after_all),
                             .text = settings.text,
                             .registry = settings.registry};
  for (const std::string& input : settings.inputs) {
    using mr::detail::files::FileSpec;
    const FileSpec file = FileSpec::parse_input(input).front();
    if (file.format == mr::detail::files::FileFormat::avro) deployment.avro_inputs.insert(file.topic);
  }
  return deployment;
}

// The command line wins over the script.
void follow_requests(const sql::Deployment& deployment, Settings& settings) {
  for (const auto& [topic, file] : deployment.input_files) {
    if (!names_topic(settings.inputs, topic)) settings.inputs.push_back(fmt::format("{}={}", topic, file));
  }
  for (const auto& [topic, file] : deployment.output_files) {
    if (settings.command == Command::replay && !names_topic(settings.outputs, topic))
      settings.outputs.push_back(fmt::format("{}={}", topic, file));
  }
  if (settings.kafka.brokers.empty()) settings.kafka.brokers = deployment.brokers;
  if (settings.registry.url.empty()) settings.registry.url = deployment.registry_url;
  if (deployment.start_from && deployment.start_from->kind == mr::detail::StartFrom::Kind::time &&
      settings.command == Command::replay && settings.plan.from == mr::detail::time_before_all)
    throw mr::SetupError("a replay goes by event time, and not by 'scan.startup.timestamp-millis'; pass --from");
  if (deployment.start_from && !settings.has_start_from) settings.start_from = *deployment.start_from;
}

}  // namespace

int main(int argc, char** argv) {
  std::string path;
  std::string text;
  mr::Topology topology;
  const auto prepare = [&](Settings& settings) {
    if (settings.command == Command::forget) return;
    sql::Deployment deployment = deployment_for(settings);
    deployment.keyring = [&] {
      if (!settings.keys.keyring) settings.keys.keyring = std::make_shared<mr::Keyring>();
      return *settings.keys.keyring;
    };
    sql::Session session(topology.mutable_graph(), deployment);
    if (path.empty() && text.empty()) throw mr::SetupError("give a script with --sql FILE or with -e TEXT");
    if (!path.empty()) session.execute(read_script(path));
    if (!text.empty()) session.execute({"", text});
    if (!session.description().empty()) {
      fmt::print(session.has_outputs() ? stderr : stdout, "{}", session.description());
      if (!session.has_outputs()) std::quick_exit(std::fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    if (!session.has_outputs())
      throw mr::SetupError("the script has no SELECT and no INSERT INTO, so there is nothing to run");
    if (session.has_bare_select())
      deployment.output_files[sql::result_topic] = ::isatty(STDOUT_FILENO) != 0 ? "table:-" : "jsonl:-";
    follow_requests(deployment, settings);
  };
  return mr::main({.about = "Streaming SQL over Kafka topics and files",
                   .flags = {{"--sql", &path, "A file with the script"},
                             {"-e,--execute", &text, "The script itself, or statements to run after the file's"}},
                   .build = [&](mr::Topology& built) { built = topology; },
                   .prepare = prepare},
                  argc, argv);
}
