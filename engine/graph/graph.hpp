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

/// Turns one partition's raw records into typed ones, in objects that it owns and reuses.
class Decoder {
 public:
  struct Decoded {
    /// Both null for a null value that the stream's type cannot hold. A table's delete has its key alone.
    const void* key = nullptr;
    const void* value = nullptr;
    /// The payload's own time, if the source takes it from there.
    std::optional<Time> time;
    bool has_key = false;
    std::string_view correlation_id;
  };

  virtual ~Decoder() = default;

  /// A null pointer is a null key or value. `decoded` comes value-initialized, and its objects last until that `place`
  /// is used again. Places are numbered from 0. Throws `BadRecord`.
  virtual void decode(const Payload* key, const Payload* value, std::size_t index, Decoded& decoded) = 0;
};

/// Reads a user's topic.
struct SourceNode {
  enum class Kind { stream, table, reference_table };
  enum class Keys {
    /// The records' own, by which their producers have partitioned them.
    own,
    /// Others, each of which keeps to one partition.
    promised,
    scattered,
  };

  /// Or, until the plan has found the topics that match it, a regular expression.
  std::string topic;
  bool is_pattern = false;
  Kind kind = Kind::stream;
  std::optional<Duration> max_delay;
  std::optional<Duration> idle_timeout;
  IdleFollows idle_follows = IdleFollows::clock;
  bool trust_future_times = false;
  bool time_from_payload = false;
  bool processing_time = false;
  /// Its records' times are those of their envelopes.
  bool time_from_envelope = false;
  bool skip_unknown = false;
  /// Empty for `TOPIC.dlt` and `TOPIC.retry`.
  std::string dead_letter_topic;
  std::string retry_topic;
  Keys keys = Keys::own;
  /// Its keys are its records' own, and the program has stated no codec for them.
  bool has_default_keys = false;
  /// The name that the program gives its producers' partitioner. Empty if that is one of the known ones.
  std::string custom_partitioner;
  /// The program has promised that equal keys are on one partition, so that is not checked.
  bool trusts_partitions = false;
  /// The topics, this one among them, that must all have equal keys on the same partition. The plan fills it, and
  /// leaves it empty if nothing relies on where this topic's keys are.
  std::vector<std::string> copartitioned;
  std::vector<std::string> columns;
  std::function<std::unique_ptr<Decoder>(std::size_t capacity)> make_decoder;
  /// Whether a record with a null value has all of its value in these headers. It is then decoded as an empty one.
  std::function<bool(const Headers&)> value_in_headers;
  /// Appends the bytes that one of the stream's keys has on the topic; for null, the value-initialized one.
  std::function<void(const void* key, std::string& out)> write_key;
  /// The same for a value.
  std::function<void(const void* value, std::string& out)> write_value;
  /// Of a pair of the key and the value.
  std::type_index types = typeid(void);
  TopicSchemas schemas;
  /// Only a replay of a range needs less than all.
  TimeRange needed;
};

/// Reads a repartition topic. A partial aggregate leaves it as a record whose value is a `Partial`.
struct RepartitionNode {
  enum class Use {
    /// The plan leaves it out if the node that it feeds finds equal keys together anyway.
    where_needed,
    by_key,
    /// By key, but with partitions or a partitioner of its own, so that it agrees with no other topic.
    apart,
    /// Its records go to the tasks that want them, whatever their keys.
    routed,
  };

  std::string name;
  Use use = Use::where_needed;
  /// The node that writes the topic.
  std::size_t writer = 0;
  /// For a topic of records: their keys and values.
  const ObjectType* key_objects = nullptr;
  const ObjectType* value_objects = nullptr;
  /// For a topic of partial aggregates.
  std::shared_ptr<const ObjectType> partials;
  /// Zero leaves it to the command line.
  std::int32_t partitions = 0;
};

/// Whether an operator takes its records in the order of event time.
enum class Ordering {
  none,
  /// If something downstream acts on event time. The plan makes this one of the others.
  on_demand,
  always,
};

/// What a node writes to users' topics.
struct SinkDescription {
  /// Empty if each record chooses its own.
  std::string topic;
  /// Only each key's last record is a result.
  bool updates = false;
  TopicSchemas schemas;
  /// It writes a table, whose values need not hold their keys.
  bool rows = false;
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
  /// Its stores only hold records back, or hold the rows of `table_inputs`. So no result depends on a stream's earlier
  /// records.
  bool only_buffers = false;
  /// The type of the values that it queues if it is ordered. Null if its stores' descriptions cover that type anyway.
  const Type* queues = nullptr;
  /// The types of the records in its queue, if the node does nothing but put records in time order.
  const ObjectType* key_objects = nullptr;
  const ObjectType* value_objects = nullptr;

  // Time

  /// It acts on event time, so its sources need a `max_delay`.
  bool time_based = false;
  Ordering ordering = Ordering::none;
  /// It passes records that are on time to output 0, and late ones to output 1.
  bool judges_lateness = false;
  /// Some of its results come out because the watermark has moved, and not because a record has arrived. An ordered
  /// node need not say so.
  bool emits_on_watermark = false;
  /// It withholds results that would need records from before its input was whole (see `Advance::whole_from`).
  bool withholds_partial = false;
  /// A backfill counts the results that it still holds at the end, and reports them as open windows.
  bool reports_open_results = false;
  /// Its results have the times of its first input's records, whatever the times of its other inputs are.
  bool timed_by_first = false;
  /// Its watermark moves with its first input's, even if its other inputs have no event time.
  bool follows_first_watermark = false;

  // Keys and values

  /// It works by key, so its records must have keys.
  bool needs_keys = false;
  /// The inputs whose records may lack keys nonetheless.
  std::vector<int> keyless_inputs;
  /// The inputs that are tables, of which it must have every row.
  std::vector<int> table_inputs;
  /// It gives records new keys.
  bool rekeys = false;
  /// It sends the values that it has received, unchanged.
  bool keeps_values = false;
  /// It gives all records the null key.
  bool makes_one_group = false;
  /// Its results have the keys of its first input.
  bool keeps_left_keys = false;
  /// It pairs records of two streams, and a pair's origin names both (see `partners_in`).
  bool pairs_origins = false;

  // The outside world

  /// Its records leave the topology here. Several inputs are then several kinds of output, and need not meet by key.
  bool is_output = false;
  /// Set if that output is a topic.
  std::optional<SinkDescription> sink;
  std::optional<ExternalCalls> external_calls;

  // Set by the graph and the planner

  /// Its position in `Graph::nodes`.
  std::size_t index = 0;
  /// The records that are sure to reach it. Only a replay of a range gives it less than all.
  TimeRange given;

  [[nodiscard]] bool depends_on_history() const { return !stores.empty() && !only_buffers; }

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
  /// For `describe`: `filter`, `count orders-per-minute`.
  std::string label;
  std::vector<Edge> inputs;
  std::variant<SourceNode, RepartitionNode, OperatorNode> role;

  /// Null for a node that reads a topic.
  [[nodiscard]] const OperatorNode* as_operator() const { return std::get_if<OperatorNode>(&role); }
};

/// A program's statement of what its callbacks compute.
struct Meaning {
  std::string name;
  std::string text;
  /// Those whose contents depend on it. Empty for all.
  std::vector<std::string> stores;
};

/// A topology as the DSL describes it. Every node comes after those that feed it.
struct Graph {
  /// Says through which of an operator's inputs `origins_of` goes on.
  enum class Follow { none, first_input, all_inputs };

  std::vector<Node> nodes;
  /// The plan copies them to the descriptions of the stores.
  std::vector<Meaning> meanings;

  /// Returns the new node's main output.
  Edge add(Node node);
  Edge add_step(std::string label, Edge input, Step::Function function, StepTraits traits = {});
  /// Adds a node that passes each record on by the output that `choose` returns.
  Edge add_branch(Edge input, std::size_t outputs, std::function<int(const Record&)> choose);
  /// Adds a node that passes on the records of all its inputs.
  Edge add_merge(std::vector<Edge> inputs);

  /// A new graph, to which `copy` adds what stands for each node in turn. It is given the node with its edges already
  /// in terms of the new graph, and its old place. It returns the edge that takes the place of the node's main output.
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
