#include <millrace/app/replay/replay_topics.hpp>

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/app/worker/memory_budget.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail {
namespace {

constexpr std::string_view to_kafka = "=kafka:";

bool is_backfill(const std::string& output) {
  return output.substr(std::min(output.find('='), output.size())).starts_with(to_kafka);
}

std::vector<std::string> file_outputs(std::vector<std::string> outputs) {
  std::erase_if(outputs, is_backfill);
  return outputs;
}

// If sinks write different types to one topic, its file must take the types from the values.
std::map<std::string, FileTopics::Written> written_by(const Plan& plan) {
  std::map<std::string, FileTopics::Written> written;
  for (const OperatorNode* op : plan.graph().operators()) {
    if (!op->sink) continue;
    const TopicSchemas& own = op->sink->schemas;
    auto& [all, is_table] = written.try_emplace(op->sink->topic, own).first->second;
    if (all.key_traits.writes != own.key_traits.writes) all.key_traits = {};
    if (all.value_traits.writes != own.value_traits.writes) all.value_traits = {};
    is_table |= op->sink->rows;
  }
  return written;
}

void check_known(std::string_view flag, const std::vector<std::string>& named, std::string_view verb,
                 const std::vector<std::string>& known) {
  for (const std::string& topic : named) {
    if (std::ranges::count(known, topic) > 0) continue;
    throw SetupError(
        fmt::format("{} names topic '{}', but this program {}: {}", flag, topic, verb, fmt::join(known, ", ")));
  }
}

// Whether a stream feeds a store whose results depend on its earlier records, such as a count without a window.
bool feeds_history(const Plan& plan, const PlannedInput& input) {
  if (input.source->kind != SourceNode::Kind::stream) return false;
  for (std::size_t node = input.node; node < plan.graph().nodes.size(); ++node) {
    const auto* op = std::get_if<OperatorNode>(&plan.graph().nodes[node].role);
    if (op == nullptr || !op->depends_on_history()) continue;
    if (std::ranges::count(plan.upstream_of(node), input.node) > 0) return true;
  }
  return false;
}

}  // namespace

ReplayTopics::ReplayTopics(const Plan& plan, const Settings& settings, const TextRules& rules, const Captured* captured)
    : files_({settings.inputs, file_outputs(settings.outputs), &rules, settings.memory, written_by(plan)}),
      from_files_(files_.input_names()),
      fills_(settings.command == Command::replay && !settings.filled_read_models.empty()),
      captured_(captured) {
  std::vector<std::string> outputs = files_.output_names();
  std::map<std::string, std::string> backfills;
  for (const std::string& output : settings.outputs) {
    if (!is_backfill(output)) continue;
    const std::string topic = output.substr(0, output.find('='));
    if (std::ranges::count(outputs, topic) > 0)
      throw SetupError(fmt::format("topic {} is given two outputs; keep one --output for it", topic));
    if (output.ends_with(to_kafka)) throw SetupError(fmt::format("--output {0} names no topic; write {0}NAME", output));
    if (settings.kafka.brokers.empty()) throw SetupError(fmt::format("--output {} needs --brokers", output));
    backfills[outputs.emplace_back(topic)] = output.substr(topic.size() + to_kafka.size());
  }
  check_known("--input", from_files_, "reads", plan.source_topics());
  std::vector<std::string> written = plan.sink_topics();
  std::ranges::move(plan.dead_letter_topics(), std::back_inserter(written));
  if (!plan.chooses_topics()) check_known("--output", outputs, "writes", written);
  connect(plan, settings, backfills);
  if (settings.command == Command::bench || captured != nullptr) null_output_.emplace();
}

void ReplayTopics::connect(const Plan& plan, const Settings& settings,
                           const std::map<std::string, std::string>& backfills) {
  std::vector<const PlannedInput*> from_kafka;
  for (const Subtopology& subtopology : plan.subtopologies()) {
    for (const PlannedInput& input : subtopology.inputs) {
      if (!input.source) {
        repartitions_.try_emplace(input.topic);
      } else if (std::ranges::count(from_files_, input.topic) == 0) {
        if (settings.kafka.brokers.empty()) {
          throw SetupError(fmt::format("say where to read '{0}' from: --input {0}=FILE, or --brokers", input.topic));
        }
        from_kafka.push_back(&input);
      }
    }
  }
  if (from_kafka.empty() && backfills.empty()) return;

  admin_.emplace(settings.kafka);
  std::size_t partitions = 0;
  for (const PlannedInput* input : from_kafka) {
    partitions += admin_->describe(input->topic).value_or(kafka::TopicDescription()).partitions;
  }
  const MemoryBudget budget(settings, partitions);
  for (const auto& [topic, target] : backfills) backfills_.try_emplace(topic, plan, target, budget.kafka, *admin_);
  if (!from_kafka.empty()) consumer_.emplace(budget.kafka, *admin_, kafka::Consumer::Until::present_end, wakeup_);
  for (const PlannedInput* input : from_kafka) {
    sources_.try_emplace(input->topic, *input, *admin_, *consumer_);
    check_retention(plan, *input, settings);
  }
}

// Refuses the replay, or warns, if retention has removed input that results depend on. A replay without --from asks for
// whatever is left, so a warning is enough. But its first results may lack records, so they must not replace complete
// ones on a topic or in a read model unless --allow-partial is given.
void ReplayTopics::check_retention(const Plan& plan, const PlannedInput& input, const Settings& settings) const {
  const std::string& loss = sources_.at(input.topic).loss();
  const bool ranged = settings.plan.from != time_before_all;
  if (loss.empty() || (!ranged && !input.time_based && !feeds_history(plan, input))) return;
  if (settings.plan.allow_partial || (!ranged && !publishes())) {
    return log::warning(loss + ", so the earliest results may lack records");
  }
  if (captured_ != nullptr) {
    throw Error(
        input.read_from == time_before_all
            ? loss +
                  ", but every range needs all of it: a result depends on all earlier input, as that of a session does"
            : fmt::format("{}, but the range needs Kafka timestamps from {}. Choose a later --from", loss,
                          to_string(input.read_from)));
  }
  const std::string needed =
      input.read_from == time_before_all
          ? fmt::format("all of it. {}", ranged || fills_ || !input.time_based ? "Pass" : "Choose a --from, or pass")
          : fmt::format("Kafka timestamps from {}. Choose a later --from, or pass", to_string(input.read_from));
  throw Error(
      fmt::format("{}, but the replay needs {} --allow-partial to accept results that may lack records", loss, needed));
}

InputTopic& ReplayTopics::input(const std::string& name) {
  if (repartitions_.contains(name)) return repartitions_.at(name);
  return sources_.contains(name) ? sources_.at(name) : files_.input(name);
}

OutputTopic& ReplayTopics::output(const std::string& name) {
  if (repartitions_.contains(name)) return repartitions_.at(name).output();
  if (captures(name)) return *captured_->at(name);
  if (null_output_) return *null_output_;
  return backfills_.contains(name) ? backfills_.at(name) : files_.output(name);
}

void ReplayTopics::wait() { wakeup_->wait(std::chrono::milliseconds(50)); }

void ReplayTopics::flush() {
  files_.flush();
  for (auto& [name, backfill] : backfills_) backfill.flush();
}

void ReplayTopics::finish() {
  flush();
  files_.finish();
}

void ReplayTopics::report_unfinished() const {
  for (const auto& [name, backfill] : backfills_) {
    if (backfill.written() == 0) continue;
    log::warning(
        fmt::format("the backfill is incomplete: up to {} records stay on topic '{}', and another replay writes "
                    "them again",
                    backfill.written(), backfill.topic()));
  }
}

}  // namespace millrace::detail
