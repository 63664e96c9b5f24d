#include <algorithm>
#include <cstdio>

#include <fmt/format.h>
#include <unistd.h>

#include <millrace/app/cluster/inspection.hpp>
#include <millrace/app/cluster/planning.hpp>
#include <millrace/app/commands/commands.hpp>
#include <millrace/app/correction/difference.hpp>
#include <millrace/app/correction/recomputation.hpp>
#include <millrace/app/correction/reset_note.hpp>
#include <millrace/engine/operators/windows/result_times.hpp>

namespace millrace::detail {
namespace {

constexpr std::size_t row_table_memory = std::size_t{64} << 20;

class Reprocessing {
 public:
  Reprocessing(const Graph& graph, const Plan& plan, const Settings& settings)
      : graph_(graph), plan_(plan), settings_(settings), cluster_(plan, settings) {}

  // The checkpoints are read before the changelogs, and those before the outputs. So a result from before a
  // checkpoint's watermark is found either in a read model's backlog or in the output.
  int run() {
    const Inspection inspection(plan_, settings_, cluster_.admin);
    inspection.require_exists();
    if (const auto mismatch = inspection.other_program()) throw Error(*mismatch);
    inspection.check_compatible();
    if (settings_.confirmed) cluster_.transactions();
    facts_ = read_changelog_facts(cluster_, temporary_);
    if (const std::optional<ResetNote> note = read_reset_note(cluster_))
      facts_.producers.insert(note->producers.begin(), note->producers.end());
    for (const PlannedOutput& output : planned_outputs(plan_)) choose(output, inspection.checkpoints());
    if (targets_.empty()) throw Error("there is nothing that reprocess can correct");
    std::fflush(stdout);
    if (const int signal = recompute(); signal != 0) {
      log::tell("interrupted, and nothing has changed\n");
      return signal;
    }
    for (Target& target : targets_) compare(target);
    correct();
    return 0;
  }

 private:
  struct Target {
    std::unique_ptr<Recomputation> wanted;
    /// Whether a key's later result belongs to the same window as its earlier one.
    bool may_reuse_keys = false;
    std::unique_ptr<RowTable> held;
    std::unique_ptr<Difference> difference;
  };

  [[nodiscard]] static std::string name_of(const PlannedOutput& output) {
    const OperatorNode& node = *output.nodes.front();
    if (!node.sink) return fmt::format("read model '{}'", node.stores.front().name);
    return node.sink->topic.empty() ? "each topic that a record chooses" : fmt::format("topic '{}'", node.sink->topic);
  }

  static void leave(const std::string& name, std::string_view why) {
    fmt::print("{} is left as it is: {}\n", name, why);
  }

  void choose(const PlannedOutput& output, const kafka::Checkpoints& checkpoints) {
    if (!output.is_decided_by_windows(plan_)) {
      return leave(name_of(output), output.writes_rows()
                                        ? "its rows do not come from closed windows alone. To correct them, use reset"
                                        : "it gets a stream of records, which have no key to correct them by");
    }
    std::unique_ptr<Recomputation> wanted = Recomputation::of(output, cluster_, facts_, temporary_);
    const std::string name = wanted->output().name();
    if (const std::string obstacle = wanted->output().obstacle(); !obstacle.empty()) return leave(name, obstacle);
    const std::optional<OutputProgress> progress = progress_of(output, cluster_, checkpoints);
    if (!progress) {
      throw Error(
          fmt::format("not every task has yet committed how far it has got with {}. Run the workers with this "
                      "program, and try again when they have processed some input",
                      name));
    }
    wanted->from = settings_.reprocess_from;
    wanted->to = settings_.reprocess_to;
    wanted->limit_range(*progress);
    if (wanted->from >= wanted->to) return leave(name, "it has no closed window in that range");
    Target& target = targets_.emplace_back(std::move(wanted));
    // Kafka's timestamp of an early result is that of its writing, if its window ends later. So a row of an open
    // window can seem to be in the range.
    Time earliest_open = progress->watermark;
    for (const OperatorNode* node : output.nodes) {
      for (const std::size_t index : plan_.upstream_of(node->index)) {
        const OperatorNode* op = plan_.graph().nodes[index].as_operator();
        if (op == nullptr) continue;
        target.may_reuse_keys |= has_growing_windows(*op);
        earliest_open = held_back(earliest_open, longest_window(*op));
      }
      target.wanted->needs_later_keys |= node->sink && node->sink->updates && target.wanted->to > earliest_open;
    }
  }

  int recompute() {
    Settings ranged = settings_;
    ranged.plan.recomputes_rows = true;
    // A result that may lack records must never replace a whole one.
    ranged.plan.allow_partial = false;
    ranged.plan.from = time_after_all;
    ranged.plan.to = time_before_all;
    ranged.input_complete = true;
    Replay::Capture capture;
    for (const Target& target : targets_) {
      ranged.plan.from = std::min(ranged.plan.from, target.wanted->from);
      ranged.plan.to = std::max(ranged.plan.to, target.wanted->needs_later_keys ? time_after_all : target.wanted->to);
      target.wanted->attach(capture);
    }
    const Plan plan = make_plan(graph_, ranged);
    plan.check_sources(false);
    Replay replay(plan, ranged, &capture);
    if (const int signal = replay.run(::isatty(STDERR_FILENO) != 0); signal != 0) return signal;
    for (const Target& target : targets_) target.wanted->finish();
    return 0;
  }

  void compare(Target& target) {
    Recomputation& wanted = *target.wanted;
    target.held = std::make_unique<RowTable>(temporary_);
    wanted.output().list(*target.held);
    target.difference = std::make_unique<Difference>(*target.held, wanted.rows,
                                                     Difference::Scope{wanted.from, wanted.to, settings_.sole_writer});
    if (wanted.has_reused_keys && !target.may_reuse_keys && target.difference->deletions() > 0) {
      target.difference.reset();
      return leave(wanted.output().name(),
                   "its keys do not name their windows, so a row that has vanished would have to give way to one from "
                   "before the range. To correct it, use reset");
    }
    fmt::print("{}", target.difference->describe(wanted.output()));
  }

  void correct() {
    std::erase_if(targets_,
                  [](const Target& target) { return !target.difference || target.difference->corrections() == 0; });
    if (targets_.empty()) return fmt::print("nothing needs to change\n");
    if (!settings_.confirmed) return fmt::print("nothing has changed; to do this, add --yes\n");
    for (const Target& target : targets_) {
      std::fflush(stdout);
      target.difference->apply(target.wanted->output());
      fmt::print("{} has been corrected\n", target.wanted->output().name());
    }
  }

  const Graph& graph_;
  const Plan& plan_;
  const Settings& settings_;
  ClusterAccess cluster_;
  RocksBackends temporary_{std::nullopt, row_table_memory};
  ChangelogFacts facts_;
  std::vector<Target> targets_;
};

}  // namespace

int reprocess(const Graph& graph, const Plan& plan, const Settings& settings) {
  return Reprocessing(graph, plan, settings).run();
}

}  // namespace millrace::detail
