#pragma once

#include <string>
#include <vector>

#include <millrace/engine/graph/graph.hpp>
#include <millrace/engine/operators/read_models/destination.hpp>

namespace millrace::detail {

class SinkWriter;
class Plan;
struct PlanOptions;

struct ReadModelNode {
  std::string name;
  const ObjectType& keys;
  const ObjectType& values;
  std::shared_ptr<Destination> destination;
  /// All tasks of the process share the writer.
  std::shared_ptr<SinkWriter> writer;
};

/// The settings of read models, in `EngineSettings::operators`.
struct ReadModelSettings {
  /// The names of the read models that a replay writes.
  std::vector<std::string> filled;
  /// If it is set, it gets the changes of every other read model.
  std::function<void(const std::string& name, const Record&)> collect;
};

/// Adds a read model to the graph. All changes of a key must reach the same task, in order.
void add_read_model(Graph& graph, std::vector<Edge> inputs, ReadModelNode node);

/// Returns null if the node is not a read model.
[[nodiscard]] const ReadModelNode* read_model_of(const OperatorNode& node);

/// The part of a read model's store that has the rows which are still to be written.
inline constexpr char waiting_rows_part = 'r';
/// Returns the event time in the marks of such a row. It is `time_before_all` if that is not known.
[[nodiscard]] Time time_of_waiting_row(const std::array<std::int64_t, 2>& marks);

/// Throws `Error` unless a replay may write the read models of these names.
void check_fills(const Plan& plan, const std::vector<std::string>& names, const PlanOptions& options);

}  // namespace millrace::detail
