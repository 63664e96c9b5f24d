#include <algorithm>
#include <cstdio>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <millrace/app/cluster/inspection.hpp>
#include <millrace/app/cluster/planning.hpp>
#include <millrace/app/commands/commands.hpp>
#include <millrace/app/correction/difference.hpp>
#include <millrace/app/correction/recomputation.hpp>
#include <millrace/app/correction/reset_note.hpp>
#include <millrace/connectors/kafka/admin/topic_config.hpp>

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
    if (const std::optional<ResetNote> note = read_reset_note(cluster_)) take(*note);
    for (const PlannedOutput& output : planned_outputs(plan_)) choose(output, inspection.checkpoints());
    if (targets_.empty()) throw Error("there is nothing that reprocess can correct");
    std::fflush(stdout);
    if (const int signal = recompute(); signal != 0) {
      log::tell("interrupted, and nothing has changed\n");
      return signal;
    }
    for (Target& target : targets_) compare(target);
    correct();
    if (has_given_up_) throw Error("some rows that differ could not be corrected; see above");
    return 0;
  }

 private:
  struct Target {
    std::unique_ptr<Recomputation> wanted;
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

  void take(const ResetNote& note) {
    facts_.producers.insert(note.producers.begin(), note.producers.end());
    if (note.replaced_input.empty() || settings_.reprocess_from >= note.time()) return;
    doubts_.insert(
        fmt::format("topic '{}' was created anew before the reset of {}", note.replaced_input, to_string(note.time())));
  }

  void note_compacted_inputs(const PlannedOutput& output) {
    for (const SourceNode* source : output.sources(plan_)) {
      if (kafka::is_compacted(cluster_.admin.config_if_allowed(source->topic)))
        doubts_.insert(
            fmt::format("topic '{}' is compacted, so it may have lost a key's earlier records", source->topic));
    }
  }

  void choose(const PlannedOutput& output, const kafka::Checkpoints& checkpoints) {
    if (!output.is_decided_by_windows(plan_)) {
      return leave(name_of(output),
                   output.writes_rows()
                       ? "its rows depend on state other than that of windows. To correct them, use reset"
                       : "it gets a stream of records, which have no key to correct them by");
    }
    std::unique_ptr<Recomputation> wanted = Recomputation::of(output, cluster_, facts_, temporary_);
    const std::string name = wanted->output().name();
    if (const std::string obstacle = wanted->output().obstacle(); !obstacle.empty()) return leave(name, obstacle);
    if (output.uses_processing_time(plan_))
      return leave(name, "its windows are in processing time, which cannot be replayed");
    const std::optional<OutputProgress> progress = progress_of(output, cluster_, checkpoints);
    if (!progress) {
      throw Error(
          fmt::format("not every task has yet committed how far it has got with {}. Run the workers with this "
                      "program, and try again when they have processed some input",
                      name));
    }
    wanted->choose_range(settings_, *progress, output.windows(plan_));
    if (wanted->scope().from >= wanted->scope().to) return leave(name, "it has no closed window in that range");
    note_compacted_inputs(output);
    targets_.emplace_back(std::move(wanted));
  }

  int recompute() {
    Settings ranged = settings_;
    ranged.plan.recomputes_rows = true;
    // If retention has removed the start of the range, its rows would all be deleted.
    ranged.plan.allow_partial = false;
    ranged.plan.from = time_after_all;
    ranged.plan.to = time_before_all;
    ranged.input_complete = true;
    Replay::Capture capture;
    for (const Target& target : targets_) {
      ranged.plan.from = std::min(ranged.plan.from, target.wanted->scope().from);
      ranged.plan.to = std::max(ranged.plan.to, target.wanted->needed_until());
      target.wanted->attach(capture);
    }
    const Plan plan = make_plan(graph_, ranged);
    plan.check_sources(false);
    Replay replay(plan, ranged, &capture);
    if (const int signal = replay.run(::isatty(STDERR_FILENO) != 0); signal != 0) return signal;
    log::tell(replay.summary());
    // Unlike other failures, those of a lookup may come from an outage that the workers did not meet.
    const auto looks_up = [](const OperatorNode* op) { return op->external_calls && !op->external_calls->uses_ledger; };
    if (replay.counters().dead_letters > 0 && std::ranges::any_of(plan.graph().operators(), looks_up))
      doubts_.insert(fmt::format("{} records have failed, perhaps in a lookup", replay.counters().dead_letters));
    return 0;
  }

  void compare(Target& target) {
    Recomputation& wanted = *target.wanted;
    target.held = std::make_unique<RowTable>(temporary_);
    wanted.output().list(*target.held);
    target.difference = std::make_unique<Difference>(*target.held, wanted.finish(), wanted.scope());
    using Answer = Recomputation::Answer;
    const Answer may_delete = target.difference->deletions() > 0 ? wanted.may_delete() : Answer::yes;
    if (may_delete == Answer::probably) {
      doubts_.insert(
          fmt::format("rows of {} have vanished, and its keys do not show their windows. If the keys leave out the "
                      "window, an earlier window's row may be the right one",
                      wanted.output().name()));
    }
    if (may_delete == Answer::no) {
      target.difference.reset();
      has_given_up_ = true;
      return leave(wanted.output().name(),
                   "rows have vanished, but nothing shows that its keys name their windows. If they do, choose a range "
                   "of several windows. Otherwise use reset");
    }
    if (const std::size_t rows = target.difference->wrong_outside(); rows > 0) {
      doubts_.insert(fmt::format("{} has {} wrong sessions outside the range, which may overlap the corrected ones",
                                 wanted.output().name(), rows));
    }
    has_doubtful_rows_ |= target.difference->doubtful() > 0;
    fmt::print("{}", target.difference->describe(wanted.output()));
  }

  void correct() {
    std::erase_if(targets_,
                  [](const Target& target) { return !target.difference || target.difference->corrections() == 0; });
    if (targets_.empty())
      return fmt::print("{}\n",
                        has_given_up_ || has_doubtful_rows_ ? "nothing has changed" : "nothing needs to change");
    const bool is_refused = !doubts_.empty() && !settings_.plan.allow_partial;
    if (is_refused) {
      const std::string doubt = fmt::format(
          "the corrected rows may be wrong: {}. If the difference is right nonetheless, add --allow-partial",
          fmt::join(doubts_, "; "));
      if (settings_.confirmed) throw Error("nothing has changed, because " + doubt);
      fmt::print("{}\n", doubt);
    }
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
  /// The reasons why the outputs may be wrong after the correction.
  std::set<std::string> doubts_;
  bool has_given_up_ = false;
  bool has_doubtful_rows_ = false;
};

}  // namespace

int reprocess(const Graph& graph, const Plan& plan, const Settings& settings) {
  return Reprocessing(graph, plan, settings).run();
}

}  // namespace millrace::detail
