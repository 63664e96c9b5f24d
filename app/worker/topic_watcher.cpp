#include <millrace/app/worker/topic_watcher.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/core/log.hpp>
#include <millrace/core/pause.hpp>
#include <millrace/engine/io/transaction.hpp>
#include <millrace/engine/planner/passes.hpp>

namespace millrace::detail {
namespace {

constexpr Duration topic_listing_interval{2000};
// A broker that has just started may not know of all topics yet.
constexpr Duration absence_of_deleted_topic{5000};

bool patterns_feed_state(const Graph& graph, const Plan& plan) {
  return std::ranges::any_of(plan.subtopologies(), [&](const Subtopology& subtopology) {
    return std::ranges::any_of(subtopology.inputs, [&](const PlannedInput& input) {
      return input.source && (input.time_based || input.stateful) && !names_source(graph, input.topic);
    });
  });
}

}  // namespace

bool names_source(const Graph& graph, const std::string& topic) {
  return std::ranges::any_of(graph.sources(),
                             [&](const SourceNode* source) { return !source->is_pattern && source->topic == topic; });
}

TopicWatcher::TopicWatcher(const Graph& graph, const Plan& plan, PlanOptions options, const KafkaSettings& kafka)
    : graph_(graph),
      planned_(plan.source_topics()),
      confirms_commits_(patterns_feed_state(graph, plan)),
      admin_(kafka),
      options_(std::move(options)) {}

std::vector<std::string> TopicWatcher::new_topics() const {
  const std::scoped_lock lock(mutex_);
  return new_topics_;
}

std::string TopicWatcher::deleted_topic() const {
  const std::scoped_lock lock(mutex_);
  return deleted_topic_;
}

void TopicWatcher::confirm() {
  if (!confirms_commits_) return;
  try {
    look();
  } catch (const kafka::NoAnswer& no_answer) {
    throw TransactionLost(no_answer.what());
  }
  if (const std::vector<std::string> found = new_topics(); !found.empty())
    throw TransactionLost(fmt::format("topic '{}' matches a pattern, and is not being read yet", found.front()));
}

void TopicWatcher::look() {
  TopicSizes topics = admin_.topics();
  const std::scoped_lock lock(mutex_);
  const auto gone = std::ranges::find_if(planned_, [&](const std::string& topic) { return !topics.contains(topic); });
  const auto now = std::chrono::steady_clock::now();
  if (gone == planned_.end() || topics.empty()) {
    incomplete_since_.reset();
  } else if (!incomplete_since_) {
    incomplete_since_ = now;
  } else if (now - *incomplete_since_ > absence_of_deleted_topic) {
    deleted_topic_ = *gone;
  }
  // Each pattern keeps its matches, so that it can still be expanded.
  for (const std::string& topic : planned_) topics.emplace(topic, 0);
  if (!new_topics_.empty() || options_.topics == topics) return;
  options_.topics = std::move(topics);
  const Graph expanded = expand_patterns(graph_, options_);
  for (const SourceNode* source : expanded.sources()) {
    if (std::ranges::count(planned_, source->topic) == 0) new_topics_.push_back(source->topic);
  }
}

void TopicWatcher::keep_looking(const std::stop_token& stop) {
  while (pause_unless_stopped(topic_listing_interval, stop)) {
    try {
      look();
    } catch (const Error& error) {
      log::debug(std::string("new topics cannot be looked for: ") + error.what());
    }
  }
}

}  // namespace millrace::detail
