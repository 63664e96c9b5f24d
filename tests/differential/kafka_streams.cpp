// Talks to the package millrace.differential of bench/peers/kafka-streams, in lines of words. `-` is a null.
//
//   A trial:    MAX_DELAY SPAN OTHER_SPAN OPERATION..., then TOPIC KEY VALUE TIME for each record, then an empty line.
//   An answer:  KEY VALUE TIME for each record, or `stops`; then an empty line.
#include <sstream>

#include <fmt/format.h>

#include "catalog/operator_job.hpp"
#include "differential/trial.hpp"
#include "support/process.hpp"

namespace {

Lines read_answer(const Trial& trial, std::istream& answers) {
  std::vector<mr::detail::MemoryLog::Stored> out;
  bool stops = false;
  for (std::string text; std::getline(answers, text);) {
    if (text.empty()) return stops ? Lines{"stops"} : results_of(operation_named(trial.operation), out);
    stops = text == "stops";
    if (stops) continue;
    std::istringstream words(text);
    std::string key;
    std::string value;
    Number time = 0;
    if (!(words >> key >> value >> time)) throw std::runtime_error("Kafka Streams' side says: " + text);
    auto& stored = out.emplace_back();
    if (key != "-") stored.key = key;
    if (value != "-") stored.value = value;
    stored.timestamp = mr::detail::time_at(time);
  }
  throw std::runtime_error("Kafka Streams' side has no answer for " + trial.operation);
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
  std::string scripts;
  for (const Trial& trial : trials) scripts += script_of(trial);
  const mr::detail::TemporaryDirectory state;
  const Outcome outcome = run({MILLRACE_KAFKA_STREAMS_SCRIPT, "answer", state.path()}, scripts);
  if (outcome.status != 0) throw std::runtime_error("Kafka Streams' side failed: " + outcome.err);

  std::istringstream text(outcome.out);
  std::vector<Lines> answers;
  answers.reserve(trials.size());
  for (const Trial& trial : trials) answers.push_back(read_answer(trial, text));
  return answers;
}
