#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <typeindex>
#include <variant>
#include <vector>

#include <millrace/codec/payload.hpp>
#include <millrace/codec/schema/schema_format.hpp>
#include <millrace/core/error.hpp>
#include <millrace/core/idle_follows.hpp>
#include <millrace/engine/graph/operator.hpp>
#include <millrace/engine/graph/operator_definition.hpp>
#include <millrace/engine/graph/store_description.hpp>
#include <millrace/state/object_type.hpp>

namespace millrace::detail {

/// Turns the raw records of one partition into typed keys and values. The decoder owns those objects, and reuses them.
class Decoder {
 public:
  struct Decoded {
    /// Both are null if the record's value is null and the stream's type cannot hold a null. A table's delete has a key
    /// and no value.
    const void* key = nullptr;
    const void* value = nullptr;
    /// The time in the payload, if the source takes its event time from there.
    std::optional<Time> time;
    bool has_key = false;
    std::string_view correlation_id;
  };

  virtual ~Decoder() = default;

  /// Decodes a record into the decoder's objects at `index`, which counts from 0. They stay valid until that index is
  /// used again. A null pointer stands for a null key or value. `decoded` must be value-initialized. Throws
  /// `BadRecord`.
  virtual void decode(const Payload* key, const Payload* value, std::size_t index, Decoded& decoded) = 0;
};

/// A node that reads a user's topic.
struct SourceNode {
  enum class Kind { stream, table, reference_table };
  enum class Keys {
    /// The stream uses the records' Kafka keys, by which the producers partitioned them.
    own,
    /// The stream has other keys, and the program promises that each key stays on one partition.
    promised,
    /// Equal keys may be on any partition.
    scattered,
  };

  /// With `is_pattern`, this is a regular expression until the planner has found the topics that match it.
  std::string topic;
  bool is_pattern = false;
  Kind kind = Kind::stream;
  std::optional<Duration> max_delay;
  std::optional<Duration> idle_timeout;
  IdleFollows idle_follows = IdleFollows::clock;
  bool trust_future_times = false;
  bool time_from_payload = false;
  bool processing_time = false;
  /// The records take their event times from their envelopes.
  bool time_from_envelope = false;
  bool skip_unknown = false;
  /// A decoded record stays intact while later ones are decoded, so that several can be sent on as a batch.
  bool decodes_batches = false;
  /// If these are empty, `TOPIC.dlt` and `TOPIC.retry` are used.
  std::string dead_letter_topic;
  std::string retry_topic;
  Keys keys = Keys::own;
  /// The stream uses the records' Kafka keys, and the program has not chosen a codec for them.
  bool has_default_keys = false;
  /// The program's name for its producers' partitioner. It is empty if they use one of the known partitioners.
  std::string custom_partitioner;
  /// The program has promised that equal keys are on one partition, so that is not checked.
  bool trusts_partitions = false;
  /// The topics, including this one, that must have equal keys on the same partition. The planner fills it in. It stays
  /// empty if nothing relies on how this topic is partitioned.
  std::vector<std::string> copartitioned;
  std::vector<std::string> columns;
  /// Makes a decoder that can hold `capacity` decoded records at once.
  std::function<std::unique_ptr<Decoder>(std::size_t capacity)> make_decoder;
  /// Returns whether these headers hold the whole value of a record whose payload is null. Such a record is decoded as
  /// if its payload were empty.
  std::function<bool(const Headers&)> value_in_headers;
  /// Appends the bytes that a key of the stream has on the topic. A null pointer stands for the value-initialized key.
  std::function<void(const void* key, std::string& out)> write_key;
  /// Does the same as `write_key` for a value.
  std::function<void(const void* value, std::string& out)> write_value;
  /// The type of a pair of the key and the value.
  std::type_index types = typeid(void);
  TopicSchemas schemas;
  /// The records that must be read. Only a replay of a range needs less than the whole topic.
  TimeRange needed;
};

/// A node that reads a repartition topic. It passes on a partial aggregate as a record whose value is a `Partial`.
struct RepartitionNode {
  enum class Use {
    /// The planner drops the repartition if equal keys already reach the same task of the next node.
    where_needed,
    by_key,
    /// It goes by key, but has its own partition count or partitioner, so it is co-partitioned with no other topic.
    apart,
    /// The writer chooses which tasks get each record, whatever the key is.
    routed,
  };

  std::string name;
  Use use = Use::where_needed;
  /// The node that writes the topic.
  std::size_t writer = 0;
  /// The types of the keys and values, if the topic carries records.
  const ObjectType* key_objects = nullptr;
  const ObjectType* value_objects = nullptr;
  /// The type of the accumulators, if the topic carries partial aggregates.
  std::shared_ptr<const ObjectType> partials;
  /// If it is zero, the command line decides.
  std::int32_t partitions = 0;
};

/// Whether an operator takes its records in the order of event time.
enum class Ordering {
  none,
  /// Ordered only if something downstream uses event time. The planner replaces this with `none` or `always`.
  on_demand,
  always,
};

/// What a node writes to users' topics.
struct SinkDescription {
  /// Empty if each record chooses its own topic.
  std::string topic;
  /// Each record updates its key, so only the last record of a key is a result.
  bool updates = false;
  TopicSchemas schemas;
  /// The node writes the rows of a table, whose values need not contain their keys.
  bool rows = false;
  /// The node writes the results of windows, each under a key of its own.
  bool windows = false;
};

/// What the planner must know about a node that calls other systems for its records.
struct ExternalCalls {
  /// A record waits this long after each failed call in turn, and then becomes a dead letter. Each delay has a topic.
  std::vector<Duration> retry_delays;
  /// The node keeps facts in the application's ledger, a compacted topic that a reset leaves alone.
  bool uses_ledger = false;
};

/// A node that runs an `Operator`: its definition, and the facts about it from which the planner works. The defaults
/// describe a stateless step.
struct OperatorNode {
  std::shared_ptr<const OperatorDefinition> definition;

  // State

  /// The first store is the node's own, and names the node in dead letters.
  std::vector<StoreDescription> stores;
  /// The node's stores only hold records back, or hold the rows of `table_inputs`. So no result depends on a stream's
  /// earlier records.
  bool only_buffers = false;
  /// The type of the values that it queues if it is ordered. Null if its stores' descriptions cover that type anyway.
  const Type* queues = nullptr;
  /// The types of the records in its queue, if they come to it straight from a lateness filter or a repartition.
  const ObjectType* key_objects = nullptr;
  const ObjectType* value_objects = nullptr;

  // Time

  /// The node uses event time, so its sources need a `max_delay`.
  bool time_based = false;
  Ordering ordering = Ordering::none;
  /// The planner drops the node unless a replay reads some topic from several files.
  bool only_for_several_files = false;
  /// The node passes records that are on time to output 0, and late ones to output 1.
  bool judges_lateness = false;
  /// Although the node has stores and acts on event time, it makes no result merely because the watermark has moved.
  bool emits_only_for_records = false;
  /// The node withholds results that would need records from before its input was whole (see `Advance::whole_from`).
  bool withholds_partial = false;
  /// A backfill counts the results that it still holds at the end, and reports them as open windows.
  bool reports_open_results = false;
  /// The node's results have the times of its first input's records, whatever the times of its other inputs are.
  bool timed_by_first = false;
  /// The node's watermark moves with its first input's, even if its other inputs have no event time.
  bool follows_first_watermark = false;

  // Keys and values

  /// The node works by key, so its records must have keys.
  bool needs_keys = false;
  /// The inputs whose records may lack keys nonetheless.
  std::vector<int> keyless_inputs;
  /// The inputs that are tables, of which it must have every row.
  std::vector<int> table_inputs;
  /// The node's results change or remove its earlier ones, so they are a table to the nodes after it.
  bool updates_results = false;
  /// The node gives records new keys.
  bool rekeys = false;
  /// The node sends the values that it has received, unchanged.
  bool keeps_values = false;
  /// The node gives all records the null key.
  bool makes_one_group = false;
  /// The node's results have the keys of its first input.
  bool keeps_left_keys = false;
  /// The node pairs records of two streams, and a pair's origin names both (see `partners_in`).
  bool pairs_origins = false;

  // The outside world

  /// The node's records leave the topology here. Several inputs are then several kinds of output, and need not meet by
  /// key.
  bool is_output = false;
  /// Set if that output is a topic.
  std::optional<SinkDescription> sink;
  std::optional<ExternalCalls> external_calls;

  // Set by the graph and the planner

  /// The node's position in `Graph::nodes`.
  std::size_t index = 0;
  /// The records that are sure to reach it. Only a replay of a range gives it less than all.
  TimeRange given;

  [[nodiscard]] bool emits_on_watermark() const {
    return ordering == Ordering::always || (time_based && !stores.empty() && !emits_only_for_records);
  }
  [[nodiscard]] bool depends_on_history() const { return !stores.empty() && !only_buffers; }
  /// Whether the node writes rows that have keys to a place outside the topology, where a later write replaces them.
  [[nodiscard]] bool writes_rows() const { return is_output && (!sink || sink->rows || sink->windows); }
  /// Whether the node keeps the results of closed windows.
  [[nodiscard]] bool retains_results() const { return reports_open_results && stores.front().retention; }

  /// Returns the definition if it is a `Definition`, and otherwise null. Only the operator's own folder should ask.
  template <class Definition>
  [[nodiscard]] const Definition* defined_as() const {
    return dynamic_cast<const Definition*>(definition.get());
  }
};

/// What a step does to its records, as in `OperatorNode`.
struct StepTraits {
  bool rekeys = false;
  bool keeps_values = false;
};

struct Edge {
  std::size_t from = 0;
  int output = 0;
};

struct Node {
  /// What the `describe` command shows, such as `filter` or `count orders-per-minute`.
  std::string label;
  std::vector<Edge> inputs;
  std::variant<SourceNode, RepartitionNode, OperatorNode> role;

  /// Null for a node that reads a topic.
  [[nodiscard]] const OperatorNode* as_operator() const { return std::get_if<OperatorNode>(&role); }
};

/// A program's statement of what its callbacks compute, which the library cannot see for itself. Checkpoints keep the
/// statement with the stores, so that a change is noticed.
struct Meaning {
  std::string name;
  std::string text;
  /// The stores whose contents depend on the meaning. An empty list stands for all stores.
  std::vector<std::string> stores;
};

/// A topology as the DSL describes it. Every node comes after the nodes that feed it.
struct Graph {
  /// Says through which of an operator's inputs `origins_of` goes on.
  enum class Follow { none, first_input, all_inputs };

  std::vector<Node> nodes;
  /// The planner copies these into the descriptions of the stores.
  std::vector<Meaning> meanings;

  /// Returns the new node's main output.
  Edge add(Node node);
  Edge add_step(std::string label, Edge input, Step::Function function, StepTraits traits = {});
  Edge add_batch_step(std::string label, Edge input, BatchStep::Function function, StepTraits traits = {});
  /// Adds a node that passes each record on by the output that `choose` returns.
  Edge add_branch(Edge input, std::size_t outputs, std::function<int(const Record&)> choose);
  /// Adds a node that passes on the records of all its inputs.
  Edge add_merge(std::vector<Edge> inputs);

  /// Builds a new graph by calling `copy` for each node in turn. `copy` gets the node, whose edges already refer to the
  /// new graph, and the node's old index. It adds whatever replaces the node, and returns the edge that replaces the
  /// node's main output.
  [[nodiscard]] Graph rewritten(const std::function<Edge(Graph& made, Node node, std::size_t index)>& copy) const;

  [[nodiscard]] OperatorNode& operator_at(Edge edge) { return std::get<OperatorNode>(nodes[edge.from].role); }
  [[nodiscard]] const OperatorNode& operator_at(Edge edge) const {
    return std::get<OperatorNode>(nodes[edge.from].role);
  }

  /// All the nodes that run operators, in the graph's order.
  [[nodiscard]] std::vector<const OperatorNode*> operators() const;
  /// All the nodes that read users' topics, in the graph's order.
  [[nodiscard]] std::vector<const SourceNode*> sources() const;

  /// Walks upstream from the node at `start`, across repartitions too. Returns the nodes at which the walk ends, last
  /// first. These are sources, and the operators for which `follow` returns `Follow::none`.
  [[nodiscard]] std::vector<const Node*> origins_of(std::size_t start,
                                                    const std::function<Follow(const OperatorNode&)>& follow) const;

  /// The first node whose state a state file cannot hold, or null if there is none.
  [[nodiscard]] const Node* first_untransferable() const;
};

/// Returns the nodes that gave the records at `edge` their keys: sources, and operators that change keys.
[[nodiscard]] std::vector<const Node*> key_origins(const Graph& graph, Edge edge);

}  // namespace millrace::detail
