#include <millrace/engine/runtime/open_end.hpp>

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include <millrace/core/log.hpp>
#include <millrace/engine/progress/followed_time.hpp>
#include <millrace/engine/shuffle/frame_sender.hpp>

namespace millrace::detail {
namespace {

class ResultCounter final : public Operator {
 public:
  void receive(const Record& /*record*/, int /*input*/) override { ++count; }

  std::uint64_t count = 0;
};

bool has_read_all(const Task* task) {
  return std::ranges::all_of(task->sources(), [](const auto& source) { return source->ended(); });
}

bool any_operator(Task* task, bool (Operator::*test)() const) {
  return std::ranges::any_of(task->operators(), [&](const auto& slot) { return (slot.second->*test)(); });
}

// The files of one topic often follow each other in time, as daily files do. So they all get the highest of their
// watermarks.
void align_files(const Task& task) {
  std::map<std::string, Time> furthest;
  for (const auto& source : task.sources()) {
    Time& watermark = furthest.try_emplace(source->planned().topic, time_before_all).first->second;
    watermark = std::max(watermark, source->watermark());
  }
  for (const auto& source : task.sources()) {
    if (source->is_file()) source->watermarks().current().raise_to(furthest.at(source->planned().topic));
  }
}

// Raises the watermarks of quiet partitions as far as they would have followed the other partitions in a live run.
void raise_quiet_followers(const std::vector<Task*>& tasks) {
  std::vector<SourceInput*> sources;
  for (const Task* task : tasks) {
    for (const auto& source : task->sources()) sources.push_back(source.get());
  }
  for (SourceInput* follower : sources) {
    if (!follower->planned().follows_partitions() || follower->is_file() || !follower->watermarks().is_quiet())
      continue;
    LeadingTimes leading;
    for (const SourceInput* leader : sources) {
      if (leads(leader->planned(), follower->planned()))
        leading.add(leader->event_time(), leader->watermarks().is_quiet());
    }
    const Time followed = std::min(leading.highest, leading.slowest_active);
    follower->watermarks().current().raise_to(held_back(followed, follower->watermarks().current().limited_delay()));
  }
}

}  // namespace

std::vector<Task*> OpenEnd::tasks() const {
  std::vector<Task*> all;
  for (auto& [id, assignment] : assignments_) all.push_back(&*assignment.task);
  return all;
}

Worker::Status OpenEnd::step() {
  const std::vector<Task*> all = tasks();
  const auto waits = [](Task* task) { return task->backlog() > 0 || any_operator(task, &Operator::busy); };
  if (!std::ranges::all_of(all, has_read_all) || std::ranges::any_of(all, waits)) return Worker::Status::idle;

  const auto holds_output = [](Task* task) { return any_operator(task, &Operator::holds_output); };
  if (!flushed_ || senders_.hold_output() || std::ranges::any_of(all, holds_output)) {
    raise_quiet_followers(all);
    for (Task* task : all) {
      align_files(*task);
      for (const auto& [node, op] : task->operators()) op->end_input();
      task->fire();
      task->flush();
      task->fire();  // Read models start to write the rows that the flush has sent.
    }
    senders_.flush();
    flushed_ = true;
    return Worker::Status::busy;
  }

  return Worker::Status::finished;
}

void OpenEnd::count_what_is_left(Callback<> commit_if_due) {
  report_watermarks();
  for (Task* task : tasks()) {
    report_wall_timers(*task);
    count_open_windows(*task, commit_if_due);
  }
}

// Each operator is disconnected from the nodes that it feeds, and then closes all its windows into a counter.
void OpenEnd::count_open_windows(Task& task, Callback<> commit_if_due) {
  for (const auto& [node, op] : task.operators()) {
    const OperatorNode* described = environment_.plan.graph().nodes[node].as_operator();
    if (described == nullptr || !described->reports_open_results) continue;
    ResultCounter results;
    op->disconnect();
    op->outlet().connect(results, 0);
    for (Time passed = time_before_all; passed != time_after_all; commit_if_due()) {
      std::size_t effort = environment_.settings.firing_effort;
      Time whole_from = time_before_all;
      passed = op->advance({time_after_all, effort, {}, whole_from});
    }
    op->disconnect();
    counters_.open_windows += results.count;
    if (results.count == 0) continue;
    log::info(fmt::format("windows of store '{}' that the input has not closed, and that are not written: {}",
                          described->stores.front().name, results.count));
  }
}

void OpenEnd::report_watermarks() const {
  std::map<std::string, const SourceInput*> lowest;
  for (const Task* task : tasks()) {
    for (const auto& source : task->sources()) {
      const SourceInput*& known = lowest[source->planned().topic];
      if (known == nullptr || source->watermark() < known->watermark()) known = source.get();
    }
  }
  for (const auto& [topic, source] : lowest) {
    const Time watermark = source->watermark();
    if (watermark == time_after_all || !source->planned().time_based) continue;
    log::info(fmt::format(
        "the input of '{}'{} {}, so no later window, timer or record in time order is written. {}If no more input will "
        "come, pass --input-complete",
        topic, source->is_file() ? "" : fmt::format(" partition {}", source->partition()),
        watermark == time_before_all ? "has closed no event time"
                                     : "has closed event time up to " + to_string(watermark),
        source->is_file() ? "" : "A quiet partition moves on under an --idle-timeout. "));
  }
}

void OpenEnd::report_wall_timers(Task& task) const {
  for (const auto& [node, op] : task.operators()) {
    if (op->wakes_at() == time_after_all) continue;
    log::info(
        fmt::format("'{}' has wall timers that are not yet due, and they do not fire. To fire them, pass "
                    "--input-complete",
                    environment_.plan.graph().nodes[node].label));
  }
}

}  // namespace millrace::detail
