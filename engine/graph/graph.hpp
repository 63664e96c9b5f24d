#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <typeindex>
#include <variant>
#include <vector>

#include <millrace/codec/binary/stored.hpp>
#include <millrace/codec/schema/schema_format.hpp>
#include <millrace/core/idle_follows.hpp>
#include <millrace/engine/graph/operator.hpp>
#include <millrace/engine/graph/store_description.hpp>
#include <millrace/engine/io/topics.hpp>
#include <millrace/engine/operators/windows/window.hpp>
#include <millrace/state/object_type.hpp>

namespace millrace::detail {

struct CallNode;
struct ReadModelNode;
struct TaskContext;
struct WindowedAggregate;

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
  virtual void decode(const Payload* key, const Payload* value, std::size_t place, Decoded& decoded) = 0;
};

/// The records with times in `[from, to)` that come before their partition's watermark is at `until`.
struct TimeRange {
  Time from = time_before_all;
  Time to = time_after_all;
  Time until = time_after_all;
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
  std::function<std::unique_ptr<Decoder>(std::size_t places)> make_decoder;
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

/// A pair matches if `left - before <= right <= left + after`.
struct JoinBounds {
  Duration before{};
  Duration after{};
};

struct OperatorNode {
  /// Makes one task's instance. It is given this node, as it stands once the topology is whole.
  std::function<std::unique_ptr<Operator>(TaskContext&, const OperatorNode&)> make;
  /// Throws `SetupError` if the node has been left unfinished.
  std::function<void()> check;
  std::optional<SinkDescription> sink;
  std::vector<StoreDescription> stores;
  /// It acts on event time, so its sources need a `max_delay`.
  bool time_based = false;
  Ordering ordering = Ordering::none;
  /// The values that it stores if it is ordered, where its stores do not have them anyway.
  const Type* queues = nullptr;
  /// For a node that only puts records in time order: their keys and values.
  const ObjectType* key_objects = nullptr;
  const ObjectType* value_objects = nullptr;
  /// It goes by its records' keys, so they must have some.
  bool needs_keys = false;
  /// But these of its inputs may have records without.
  std::vector<int> keyless_inputs;
  /// The inputs that are tables of which it must have every row.
  std::vector<int> table_inputs;
  /// It withholds results that would need records from before its store's input was whole.
  bool withholds_partial = false;
  /// It gives records new keys.
  bool rekeys = false;
  /// The values that it sends are those that it got.
  bool keeps_values = false;
  /// It gives them all the null key.
  bool makes_one_group = false;
  /// Its results have the keys of its first input.
  bool keeps_left_keys = false;
  /// For a node that judges lateness: the window that it judges by.
  std::optional<WindowShape> admits;
  /// For a node that keeps windows.
  std::shared_ptr<const WindowedAggregate> windows;
  /// For a node that joins two streams.
  std::optional<JoinBounds> pairs;
  /// Such a node also gives the records that find no partner.
  bool gives_unpaired = false;
  /// For a node that looks a stream's records up in a table, which is its second input.
  bool looks_up = false;
  /// Its results have the times of its first input's records, whatever those of the others are.
  bool timed_by_first = false;
  /// For an effect or a look-up.
  std::shared_ptr<const CallNode> calls;
  /// For a node that keeps a read model.
  std::shared_ptr<const ReadModelNode> read_model;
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
};

}  // namespace millrace::detail
