#include <millrace/app/replay_topics.hpp>

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/core/error.hpp>

namespace millrace::detail {
namespace {

void check_known(std::string_view flag, const std::vector<std::string>& named, std::string_view verb,
                 const std::vector<std::string>& known) {
  for (const std::string& topic : named) {
    if (std::ranges::count(known, topic) > 0) continue;
    throw SetupError(
        fmt::format("{} names topic '{}', but this program {}: {}", flag, topic, verb, fmt::join(known, ", ")));
  }
}

}  // namespace

ReplayTopics::ReplayTopics(const Plan& plan, const Settings& settings, const TextRules& rules)
    : files_({settings.inputs, settings.outputs, &rules}), from_files_(files_.input_names()) {
  for (const std::string& input : settings.inputs) {
    if (std::ranges::count(settings.inputs, input) > 1)
      throw SetupError(fmt::format("--input {} is given twice", input));
  }
  check_known("--input", from_files_, "reads", plan.source_topics());
  check_known("--output", files_.output_names(), "writes", plan.sink_topics());
  for (const Subtopology& subtopology : plan.subtopologies()) {
    for (const PlannedInput& input : subtopology.inputs) {
      if (!input.source) {
        repartitions_.try_emplace(input.topic);
      } else if (!consumer_ && std::ranges::count(from_files_, input.topic) == 0) {
        if (settings.kafka.brokers.empty()) {
          throw SetupError(fmt::format("say where to read '{0}' from: --input {0}=FILE, or --brokers", input.topic));
        }
        consumer_.emplace(settings.kafka, admin_.emplace(settings.kafka), kafka::Consumer::Until::present_end);
      }
    }
  }
}

InputTopic& ReplayTopics::input(const std::string& name) {
  if (repartitions_.contains(name)) return repartitions_.at(name);
  return std::ranges::count(from_files_, name) > 0 ? files_.input(name) : consumer_->topic(name);
}

OutputTopic& ReplayTopics::output(const std::string& name) {
  return repartitions_.contains(name) ? repartitions_.at(name).output() : files_.output(name);
}

void ReplayTopics::wait() {
  if (consumer_) consumer_->wait(std::chrono::milliseconds(50));
}

}  // namespace millrace::detail
