// Talks to the package millrace.differential of each folder in bench/peers, in lines of words. `-` is a null.
//
//   A trial:    MAX_DELAY SPAN OTHER_SPAN OPERATION..., then TOPIC KEY VALUE TIME for each record, then an empty line.
//   An answer:  KEY VALUE TIME for each record, or `stops`; then an empty line.
#include <sstream>

#include <fmt/format.h>

#include "catalog/operator_job.hpp"
#include "differential/trial.hpp"
#include "support/process.hpp"

namespace {

Lines read_answer(const Operation& operation, std::istream& answers) {
  std::vector<mr::detail::MemoryLog::Stored> out;
  bool stops = false;
  for (std::string text; std::getline(answers, text);) {
    if (text.empty()) return stops ? Lines{"stops"} : results_of(operation, out);
    stops = text == "stops";
    if (stops) continue;
    std::istringstream words(text);
    std::string key;
    std::string value;
    Number time = 0;
    if (!(words >> key >> value >> time)) throw std::runtime_error("the peer says: " + text);
    auto& stored = out.emplace_back();
    if (key != "-") stored.key = key;
    if (value != "-") stored.value = value;
    stored.timestamp = mr::detail::time_at(time);
  }
  throw std::runtime_error("the peer has no answer for " + operation.name);
}

std::istringstream run_peer(const std::string& peer, const std::vector<Trial>& trials) {
  std::string scripts;
  for (const Trial& trial : trials) scripts += script_of(trial);
  const mr::detail::TemporaryDirectory state;
  const Outcome outcome = run({MILLRACE_PEER_SCRIPT, "answer", peer, state.path()}, scripts);
  if (outcome.status != 0) throw std::runtime_error("the side of " + peer + " failed: " + outcome.err);
  return std::istringstream(outcome.out);
}

}  // namespace

std::string script_of(const Trial& trial) {
  const Scenario& scenario = trial.scenario;
  std::string script =
      fmt::format("{} {} {} {}\n", scenario.max_delay, scenario.span, scenario.other_span, trial.operation);
  for (const auto& [topic, key, value, time] : trial.input)
    script += fmt::format("{} {} {} {}\n", topic, key.value_or("-"), text_of(value), time);
  return script + "\n";
}

std::vector<Lines> ask_kafka_streams(const std::vector<Trial>& trials) {
  std::istringstream text = run_peer("kafka-streams", trials);
  std::vector<Lines> answers;
  answers.reserve(trials.size());
  for (const Trial& trial : trials) answers.push_back(read_answer(operation_named(trial.operation), text));
  return answers;
}

std::vector<Lines> ask_flink(const std::vector<Trial>& trials) {
  std::istringstream text = run_peer("flink", trials);
  std::vector<Lines> answers;
  answers.reserve(trials.size());
  for (const Trial& trial : trials)
    answers.push_back(read_answer({.name = trial.operation, .results = Operation::Results::untimed_stream}, text));
  return answers;
}
