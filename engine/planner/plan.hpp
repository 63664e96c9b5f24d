#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <millrace/engine/graph/graph.hpp>

namespace millrace::detail {

/// A topic that a sub-topology reads. It is a user's topic or a repartition topic.
struct PlannedInput {
  std::size_t node = 0;
  std::string topic;
  /// Set for a user's topic. The command line's overrides have been applied to it.
  std::optional<SourceNode> source;
  /// For a repartition topic, the index of the sub-topology that writes it.
  std::size_t upstream = 0;
  /// The topic's number of partitions. It is zero if that is not known, and for the sub-topology's first input. Zero
  /// means that every task has a partition of the topic.
  std::int32_t partitions = 0;
  /// Inputs have the same family if their records meet, in this sub-topology or beyond a repartition.
  std::size_t family = 0;
  /// Something downstream of the input uses event time.
  bool time_based = false;
  /// Something downstream of the input keeps state.
  bool stateful = false;
  /// Something downstream needs the records to have keys, and each key to stay on one partition.
  bool needs_keys = false;
  /// No record with an earlier Kafka timestamp is needed.
  Time read_from = time_before_all;
  /// A partition ends once its watermark reaches this time. Only a replay of a range sets it.
  Time read_until = time_after_all;

  /// Whether the input is a source whose quiet partitions follow the event time of the other partitions.
  [[nodiscard]] bool follows_partitions() const {
    return source && time_based && source->idle_follows == IdleFollows::partitions &&
           source->idle_timeout.value_or(never) != never;
  }
};

/// A set of nodes that pass records to each other in memory. It runs as one task for each partition of its first input.
/// No other input has more partitions than the first.
struct Subtopology {
  /// A sub-topology is named after its first input. It is never numbered, so that its state survives changes elsewhere
  /// in the topology.
  std::string name;
  std::string changelog;
  /// The topic from which the tasks read the dead letters that are resent, and corrections of retained results. It is
  /// empty if there can be neither.
  std::string resent;
  std::vector<PlannedInput> inputs;
  std::vector<std::size_t> nodes;
  std::vector<StoreDescription> stores;

  /// Returns the inputs that have this partition.
  [[nodiscard]] std::vector<const PlannedInput*> inputs_of(std::int32_t partition) const;
};

/// The topics that exist, with their numbers of partitions.
using TopicSizes = std::map<std::string, std::int32_t>;

/// What becomes of records that fail.
struct FailureOptions {
  OnBadRecord on_bad_record = OnBadRecord::stop;
  /// If these are set, they override the topics that the sources name.
  std::string dead_letter_topic;
  std::string retry_topic;
  bool origin_only = false;
};

struct PlanOptions {
  std::string app_id;
  std::optional<Duration> max_delay;
  std::optional<Duration> idle_timeout;
  std::optional<IdleFollows> idle_follows;
  bool trust_future_times = false;
  /// A replay gives only the results between these times.
  Time from = time_before_all;
  Time to = time_after_all;
  /// The replay computes the rows whose own times are in that range, for each node that `is_decided_by_windows`. It
  /// leaves it to its caller to drop all other results.
  bool recomputes_rows = false;
  /// If it is not set, all topics are assumed to have the same number of partitions, and a pattern stands for one
  /// topic.
  std::optional<TopicSizes> topics;
  FailureOptions failures;
  /// Results are given even if their windows began before the input did.
  bool allow_partial = false;
  /// No source's keys are checked against the known partitioners.
  bool custom_partitioner = false;
  /// A replay reads some topic from several files, whose records therefore arrive far out of order.
  bool has_several_files = false;
};

/// Where the failed records of one source topic go.
struct FailureTopics {
  std::string dead;
  /// The prefix of the names of the retry topics.
  std::string retry;

  [[nodiscard]] std::string retry_after(Duration delay) const { return retry + "." + to_string(delay); }
};

[[nodiscard]] FailureTopics failure_topics_for(const std::string& topic, const SourceNode& source,
                                               const PlanOptions& options);

/// Whether the node retains the results of windows, or writes rows that are made only from such results. Each of its
/// rows is then final once the watermark has passed the row's time.
[[nodiscard]] bool is_decided_by_windows(const Graph& graph, const OperatorNode& node);

/// Whether a topic with this name is private to an application or to the broker.
[[nodiscard]] bool is_internal_topic(std::string_view topic);

/// A graph that has been checked and cut into sub-topologies at its repartitions. It also names the application's
/// topics.
class Plan {
 public:
  /// Throws `SetupError` for a topology that no command could run, or for an empty range of time.
  Plan(const Graph& graph, const PlanOptions& options);

  /// Returns the same plan under another application id.
  [[nodiscard]] Plan under(const std::string& app_id) const;

  /// Throws `SetupError` unless the sources have the settings that a live run, or else a replay, needs.
  void check_sources(bool live) const;

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] const std::string& app_id() const { return app_id_; }
  /// Each sub-topology comes after those that feed it.
  [[nodiscard]] const std::vector<Subtopology>& subtopologies() const { return subtopologies_; }
  [[nodiscard]] std::vector<std::string> source_topics() const;
  /// Returns the output topics that the topology names. If `chooses_topics` is true, records may go to other topics
  /// too.
  [[nodiscard]] std::vector<std::string> sink_topics() const;
  [[nodiscard]] bool chooses_topics() const;
  /// Throws `Error` unless a record may be written to a topic of this name.
  void check_chosen_topic(const std::string& topic) const;
  [[nodiscard]] std::string repartition_topic(const std::string& name) const;
  /// These return the topics of the sub-topology with this name, which need not be in this plan.
  [[nodiscard]] std::string changelog_topic(const std::string& name) const;
  [[nodiscard]] std::string resent_topic(const std::string& name) const {
    return app_id_ + "-" + name + "-resent-letters";
  }

  [[nodiscard]] bool allows_partial() const { return allow_partial_; }
  [[nodiscard]] const FailureOptions& failures() const { return failures_; }
  /// Returns the topics for a record that came from the topic `origin` and failed at `node`. A result that comes from
  /// no source uses the topics of the first source upstream of the node.
  [[nodiscard]] const FailureTopics& failure_topics(std::string_view origin, std::size_t node) const;
  /// These return every dead-letter topic and every retry topic that the application may write.
  [[nodiscard]] std::vector<std::string> dead_letter_topics() const;
  [[nodiscard]] std::vector<std::string> retry_topics() const;

  [[nodiscard]] bool uses_ledger() const;
  [[nodiscard]] std::string ledger_topic() const { return app_id_ + "-effects-ledger"; }
  [[nodiscard]] std::string reset_notes_topic() const { return app_id_ + "-reset-notes"; }
  [[nodiscard]] bool makes_calls() const;
  [[nodiscard]] const Subtopology& subtopology_of(std::size_t node) const;
  /// Returns the node whose first store has this name.
  [[nodiscard]] std::optional<std::size_t> node_of_store(std::string_view name) const;
  /// Returns the node and all the nodes that feed it, across repartitions too, in the graph's order.
  [[nodiscard]] std::vector<std::size_t> upstream_of(std::size_t node) const;

 private:
  [[nodiscard]] std::vector<const FailureTopics*> failure_topics_before(std::size_t node) const;
  void split_into_subtopologies(const PlanOptions& options);
  void choose_first_input(Subtopology& subtopology, const TopicSizes& topics) const;
  void check_names() const;

  Graph graph_;
  std::string app_id_;
  FailureOptions failures_;
  bool allow_partial_;
  std::vector<Subtopology> subtopologies_;
  /// Indexed by source topic.
  std::map<std::string, FailureTopics, std::less<>> failure_topics_;
};

}  // namespace millrace::detail
