#include <millrace/app/http/findings.hpp>

#include <algorithm>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/app/cli/summary.hpp>
#include <millrace/engine/recovery/replica.hpp>

namespace millrace::detail {
namespace {

using namespace std::chrono_literals;

constexpr Duration worrying_silence = 10s;
constexpr Duration noticeable_quiet = 10s;
constexpr Duration noticeable_gap = 1min;
constexpr std::int64_t noticeable_lag = 10'000;
// A smaller sample says little about how far out of order records arrive.
constexpr std::uint64_t enough_arrivals = 1000;

// Rounds a duration up, and writes it in the form that flags accept.
std::string about(Duration exact) {
  for (const Duration unit : std::initializer_list<Duration>{24h, 1h, 1min, 1s}) {
    if (exact > 3 * unit) return to_string((exact + unit - 1ms) / unit * unit);
  }
  return to_string(exact);
}

class Diagnosis {
 public:
  Diagnosis(const Plan& plan, const Report& report) : plan_(plan), report_(report) {}

  void check_tasks(std::span<const TaskId> tasks) {
    if (Duration(report_.silence_ms) > worrying_silence) {
      add("problem", fmt::format("Kafka has not answered for {}.", about(Duration(report_.silence_ms))),
          "Look at the brokers and the network. The worker goes on by itself, and loses nothing.");
      sees_all_ = false;
      return;
    }
    if (tasks.empty()) add("notice", "The worker is starting, and waits for Kafka.", "");
    std::vector<std::string> unowned;
    for (const TaskId id : tasks) {
      const std::string name = task_name(plan_.subtopologies()[id.subtopology], id.partition);
      const auto task = std::ranges::find(report_.tasks, name, &TaskReport::name);
      sees_all_ = sees_all_ && task != report_.tasks.end() && task->state == "running";
      if (task == report_.tasks.end() || task->state == "waiting") {
        unowned.push_back(name);
      } else if (task->state == "restoring") {
        add("notice", fmt::format("Task {} is being restored, with {} offsets to go.", name, task->to_restore),
            "Its results wait for that. With --standby, or a --state-dir that lasts, there is less to restore.");
      } else if (task->saturated && !plan_.makes_calls()) {
        add("notice", fmt::format("Task {} waits for its thread's copy of a global table to be restored.", name), "");
      } else if (task->saturated) {
        add("problem", fmt::format("Task {} reads no more, as so many of its records await their calls.", name),
            "Look at what its effect or lookup calls, or allow more calls at once.");
      }
    }
    if (unowned.empty()) return;
    const std::size_t count = unowned.size();
    unowned.resize(std::min<std::size_t>(count, 8));
    add("problem",
        fmt::format("Not running on any worker that answers: {}{}.", fmt::join(unowned, ", "),
                    count > 8 ? ", ..." : ""),
        "A task that moves, or that waits for a failed broker, is back within seconds. If this lasts, read the "
        "workers' "
        "logs, and see that every worker is up, and has --http and an "
        "--advertise address that the others can reach.");
  }

  void check_source(const PlannedInput& input, bool live) {
    std::vector<const InputReport*> partitions;
    for (const TaskReport& task : report_.tasks) {
      for (const InputReport& each : task.inputs) {
        if (each.topic == input.topic) partitions.push_back(&each);
      }
    }
    if (partitions.empty() || check_bad_records(input)) return;
    const SourceNode& source = *input.source;
    const bool is_explained = live && check_silence(input, partitions);
    if (std::ranges::any_of(partitions, &InputReport::loading)) {
      add("notice", fmt::format("Table '{}' is still being read to its end, and what joins it waits.", input.topic),
          "");
    }
    if (!input.time_based || source.kind == SourceNode::Kind::reference_table) return;
    if (!live) {
      check_ends(partitions);
    } else if (source.max_delay != unlimited && !is_explained) {
      check_watermark(input, partitions);
    }
    if (const auto arrivals = report_.arrivals.find(input.topic); arrivals != report_.arrivals.end())
      check_delay(input, arrivals->second);
  }

  void check_replication() {
    std::vector<std::string> topics;
    for (const auto& [topic, missing] : report_.missing_replicas.value_or(ByName<std::int32_t>())) {
      if (missing > 0) topics.push_back(topic);
    }
    if (topics.empty()) return;
    add("problem", fmt::format("These topics have fewer replicas than the inputs: {}.", fmt::join(topics, ", ")),
        "A broker failure that the inputs survive could lose the state. Add replicas with "
        "kafka-reassign-partitions.sh.");
  }

  void check_steps() {
    const std::vector<Node>& nodes = plan_.graph().nodes;
    if (report_.edges.size() != nodes.size()) return;
    for (const auto& [node, count] : records_passed()) {
      const auto* op = std::get_if<OperatorNode>(&nodes[node].role);
      const std::uint64_t taken = std::reduce(report_.edges[node].begin(), report_.edges[node].end());
      if (op == nullptr || !op->stores.empty() || count > 0 || taken == 0) continue;
      add("notice",
          fmt::format("Node {}, '{}', has taken {} records and passed none on.", node, nodes[node].label, taken), "");
    }
  }

  std::vector<Finding> sorted() {
    std::ranges::stable_sort(findings_, {}, [](const Finding& each) {
      return each.level == "problem" ? 0 : each.level == "notice" ? 1 : 2;
    });
    return std::move(findings_);
  }

 private:
  void add(const char* level, std::string text, std::string advice, const InputReport* holder = nullptr) {
    Finding& finding = findings_.emplace_back(level, std::move(text), std::move(advice));
    if (holder == nullptr) return;
    finding.topic = holder->topic;
    finding.partition = holder->partition;
  }

  // Returns whether every record of the source has been bad.
  bool check_bad_records(const PlannedInput& input) {
    const auto latest = std::ranges::find(report_.bad, input.topic, &Incident::topic);
    if (latest == report_.bad.end()) return false;
    const auto count = [&](const char* name) { return report_.counts.contains(name) ? report_.counts.at(name) : 0; };
    const bool all_fail = count("records_in") > 0 && count("bad_records") >= count("records_in");
    if (!all_fail && records_passed()[input.node] > 0) return false;
    add("problem",
        fmt::format("Every record that has come from '{}' is bad. The latest: {}.", input.topic, latest->cause),
        "Check the names of the fields and the format against the bad records.");
    return true;
  }

  // Reports a source that has had records, and now has none on any partition. Returns whether that alone explains its
  // watermark.
  bool check_silence(const PlannedInput& input, const std::vector<const InputReport*>& partitions) {
    const SourceNode& source = *input.source;
    const Duration quiet(std::ranges::min(partitions, {}, &InputReport::quiet_ms)->quiet_ms);
    const auto has_unread = [](const InputReport* each) { return each->lag.value_or(0) > 0; };
    const auto has_begun = [](const InputReport* each) { return each->position > 0; };
    if (!sees_all_ || source.kind != SourceNode::Kind::stream || quiet < noticeable_quiet ||
        std::ranges::any_of(partitions, has_unread) || std::ranges::none_of(partitions, has_begun))
      return false;
    const bool has_watermark = input.time_based && source.max_delay != unlimited;
    add("notice",
        fmt::format("There has been no record on any partition of '{}' for {}.{}", input.topic, about(quiet),
                    has_watermark ? watermark_in_silence(input, quiet) : ""),
        "If records are expected, look at the producers.");
    // A partition that is far behind the others will still hold the watermark back when they have records again.
    const auto [first, last] = std::ranges::minmax(partitions, {}, &InputReport::newest);
    return source.idle_timeout != never || (first->newest && *last->newest - *first->newest <= noticeable_gap);
  }

  static std::string watermark_in_silence(const PlannedInput& input, Duration quiet) {
    const SourceNode& source = *input.source;
    if (source.idle_timeout == never || input.follows_partitions()) return " Until one comes, time stands still.";
    if (quiet < source.idle_timeout)
      return fmt::format(" It follows the clock once it has been quiet for {}.", to_string(*source.idle_timeout));
    return fmt::format(" Its watermark follows the clock {} behind.",
                       to_string(*source.idle_timeout + *source.max_delay));
  }

  // Returns how many records each node has passed on. A node that feeds no other has no entry.
  [[nodiscard]] std::map<std::size_t, std::uint64_t> records_passed() const {
    const std::vector<Node>& nodes = plan_.graph().nodes;
    std::map<std::size_t, std::uint64_t> passed;
    for (std::size_t node = 0; node < std::min(nodes.size(), report_.edges.size()); ++node) {
      for (std::size_t input = 0; input < std::min(nodes[node].inputs.size(), report_.edges[node].size()); ++input)
        passed[nodes[node].inputs[input].from] += report_.edges[node][input];
    }
    return passed;
  }

  void check_watermark(const PlannedInput& input, const std::vector<const InputReport*>& partitions) {
    const auto [lowest, highest] = std::ranges::minmax(partitions, {}, &InputReport::watermark);
    const SourceNode& source = *input.source;
    const Duration quiet(lowest->quiet_ms);
    const std::string holds = fmt::format("Partition {} of '{}' holds the watermark {}", lowest->partition, input.topic,
                                          lowest->watermark ? "at " + to_string(*lowest->watermark) : "back");
    const auto found = [&](const char* level, const std::string& why, const std::string& advice) {
      add(level, holds + why + next_closing(input, lowest->watermark), advice, lowest);
    };
    const std::string_view followed = input.follows_partitions() ? "the other partitions" : "the clock";
    const bool unread = lowest->lag.value_or(0) > 0;
    if (!highest->watermark && !unread) {
      add("notice", fmt::format("No record has come from '{}' yet.", input.topic), "");
    } else if (lowest->lag.value_or(0) > noticeable_lag && quiet < noticeable_quiet) {
      found("notice", fmt::format(": it has {} records still to read.", *lowest->lag),
            "It is catching up. If that number does not fall, raise --threads or start more workers.");
    } else if (lowest->follows_clock && lowest->newest && quiet < source.idle_timeout) {
      found("problem",
            fmt::format(": it had been quiet and followed {}, and its records now come from before that.", followed),
            "They may be late, though not in a replay. To wait for such records, raise --idle-timeout or set it to "
            "never.");
    } else if (input.follows_partitions() && quiet >= source.idle_timeout && !unread) {
      found("fine", ": it is quiet, and follows the other partitions. While those are quiet too, time stands still.",
            "");
    } else if (lowest->follows_clock && !unread) {
      found("fine",
            fmt::format(": it is quiet, and follows the clock {} behind.",
                        to_string(*source.idle_timeout + *source.max_delay)),
            "For sooner results, lower --idle-timeout.");
    } else if (quiet >= noticeable_quiet && unread) {
      found("problem", fmt::format(": it has records, but none could be read for {}.", about(quiet)),
            "Look for a producer that has left a transaction open.");
    } else if (quiet >= noticeable_quiet || !lowest->newest) {
      const bool for_good = source.idle_timeout == never;
      found(for_good ? "problem" : "notice",
            fmt::format(": it has had no record for {}{}.", about(quiet),
                        lowest->newest ? "" : ", since its task started here"),
            for_good
                ? "With idle_timeout 'never', results wait for its next. To let them out, set --idle-timeout 1m "
                  "--idle-follows partitions."
                : fmt::format("It follows {} once it has been quiet for {}. For sooner results, lower --idle-timeout.",
                              followed, to_string(*source.idle_timeout)));
    } else if (lowest->capped) {
      found("problem", ": its records are dated past their Kafka timestamps, which the watermark does not pass.",
            "If such times are right, pass --trust-future-times.");
    } else if (const Duration gap = *highest->watermark - *lowest->watermark; gap > noticeable_gap) {
      found("notice",
            fmt::format(": its records are dated {} before those of partition {}.", about(gap), highest->partition),
            "Look at its producer, which is behind or has a slow clock.");
    } else {
      found("fine", fmt::format(", which is max_delay, {}, behind its newest record.", to_string(*source.max_delay)),
            "");
    }
  }

  [[nodiscard]] std::string next_closing(const PlannedInput& input, std::optional<Time> watermark) const {
    for (std::size_t node = 0; watermark && node < plan_.graph().nodes.size(); ++node) {
      const auto* op = std::get_if<OperatorNode>(&plan_.graph().nodes[node].role);
      if (op == nullptr || std::ranges::count(plan_.upstream_of(node), input.node) == 0) continue;
      if (const std::optional<Time> closing = op->definition->next_closing(*watermark))
        return fmt::format(" The next window closes when it has risen by {}.", about(*closing - *watermark));
    }
    return "";
  }

  // The end of a replay closes all windows. Report a partition that would have held them open in a live run.
  void check_ends(const std::vector<const InputReport*>& partitions) {
    const auto [first, last] = std::ranges::minmax(partitions, {}, &InputReport::newest);
    if (!last->newest) return;
    if (first->newest && *last->newest - *first->newest <= noticeable_gap) {
      return add("fine",
                 fmt::format("No partition of '{}' has held the watermark back: all end by {}.", last->topic,
                             to_string(*last->newest)),
                 "");
    }
    add("notice",
        fmt::format("Partition {} of '{}' {}, while partition {} goes on to {}.", first->partition, first->topic,
                    first->newest ? "ends at " + to_string(*first->newest) : "has no records", last->partition,
                    to_string(*last->newest)),
        "In a live run it would hold the watermark back until --idle-timeout had gone by.", first);
  }

  void check_delay(const PlannedInput& input, const Arrivals& arrivals) {
    const Duration allowed = *input.source->max_delay;
    const Duration most(arrivals.delays.most_ms);
    const std::uint64_t count = std::reduce(arrivals.delays.counts.begin(), arrivals.delays.counts.end());
    if (arrivals.shortfall_ms > 0 && most <= allowed) {
      add("notice",
          fmt::format("{} records of '{}' have come behind a watermark that idle_timeout had raised, some too late for "
                      "their windows.",
                      arrivals.overdue, input.topic),
          "To wait for such records, raise --idle-timeout or set it to never.");
    } else if (arrivals.shortfall_ms > 0) {
      add("notice",
          fmt::format("Records of '{}' have come too late for their windows, up to {} out of order.", input.topic,
                      about(most)),
          Duration(arrivals.shortfall_ms) > longest_advised_delay
              ? "That is too much for a max_delay. Look for a record with a wrong date."
              : fmt::format("--max-delay {} (now {}) would have kept every one.",
                            about(allowed + Duration(arrivals.shortfall_ms)), to_string(allowed)));
    } else if (count >= enough_arrivals && allowed > 1s && most < allowed / 4) {
      add("fine",
          fmt::format("None of {} records of '{}' has come more than {} out of order.", count, input.topic,
                      about(most)),
          fmt::format("--max-delay {} would have been enough for them.", about(most)));
    }
  }

  const Plan& plan_;
  const Report& report_;
  /// The report has the present state of every partition.
  bool sees_all_ = true;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> diagnose(const Plan& plan, const Report& report, std::span<const TaskId> tasks, bool live) {
  Diagnosis diagnosis(plan, report);
  diagnosis.check_tasks(tasks);
  for (const Subtopology& subtopology : plan.subtopologies()) {
    for (const PlannedInput& input : subtopology.inputs) {
      if (input.source) diagnosis.check_source(input, live);
    }
  }
  diagnosis.check_replication();
  diagnosis.check_steps();
  return diagnosis.sorted();
}

}  // namespace millrace::detail
