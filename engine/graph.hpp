#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <millrace/codec/stored.hpp>
#include <millrace/engine/log.hpp>
#include <millrace/engine/operator.hpp>
#include <millrace/engine/windows/window.hpp>
#include <millrace/state/object_type.hpp>

namespace millrace::detail {

struct TaskContext;
struct WindowedAggregate;

/// Turns one partition's raw records into typed ones, in objects that it owns and reuses.
class Decoder {
 public:
  struct Decoded {
    /// Both null for a null value that the stream's type cannot hold.
    const void* key = nullptr;
    const void* value = nullptr;
    /// The payload's own time, if the source takes it from there.
    std::optional<Time> time;
    bool has_key = false;
  };

  virtual ~Decoder() = default;

  /// A null pointer is a null key or value. `decoded` comes value-initialized. Throws `BadRecord`.
  virtual void decode(const Payload* key, const Payload* value, Decoded& decoded) = 0;
};

/// The records with times in `[from, to)` that come before their partition's watermark is at `until`.
struct Reach {
  Time from = time_before_all;
  Time to = time_after_all;
  Time until = time_after_all;
};

/// Reads a user's topic.
struct SourceNode {
  std::string topic;
  std::optional<Duration> max_delay;
  std::optional<Duration> idle_timeout;
  bool trust_future_times = false;
  bool time_from_payload = false;
  std::vector<std::string> columns;
  std::function<std::unique_ptr<Decoder>()> make_decoder;
  /// Appends the bytes that one of the stream's keys has on the topic.
  std::function<void(const void* key, std::string& out)> write_key;
  /// Only a replay of a range needs less than all.
  Reach needed;
};

/// Reads a repartition topic. A partial aggregate leaves it as a record whose value is a `Partial`.
struct RepartitionNode {
  std::string name;
  /// The node that writes the topic.
  std::size_t writer = 0;
  /// For a topic of records: their keys and values.
  const ObjectType* key_objects = nullptr;
  const ObjectType* value_objects = nullptr;
  /// For a topic of partial aggregates.
  std::shared_ptr<const ObjectType> partials;
};

/// What a named store holds. State written under one signature cannot be read under another.
struct StoreDescription {
  std::string name;
  std::string signature;
  std::optional<Duration> retention;
  /// Of its accumulator, which may gain and lose members.
  StoredKinds kinds;
};

struct OperatorNode {
  /// Makes one task's instance. It is given this node, as it stands once the topology is whole.
  std::function<std::unique_ptr<Operator>(TaskContext&, const OperatorNode&)> make;
  /// The user's topic that it writes, if any.
  std::string sink;
  std::optional<StoreDescription> store;
  /// It acts on event time, so its sources need a `max_delay`.
  bool time_based = false;
  /// It relies on its input's being partitioned by key already.
  bool trusts_partitioning = false;
  /// It gives records new keys.
  bool rekeys = false;
  /// For a node that judges lateness: the window that it judges by.
  std::optional<Window::Shape> admits;
  /// For a node that keeps windows.
  std::shared_ptr<const WindowedAggregate> windows;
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

/// A topology as the DSL describes it. Every node comes after those that feed it.
struct Graph {
  std::vector<Node> nodes;

  /// Returns the new node's main output.
  Edge add(Node node);
  Edge add_step(std::string label, Edge input, Step::Function function, bool rekeys = false);
};

}  // namespace millrace::detail
