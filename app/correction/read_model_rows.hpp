#pragma once

#include <millrace/app/correction/cluster_access.hpp>
#include <millrace/app/correction/keyed_output.hpp>
#include <millrace/app/correction/output_progress.hpp>
#include <millrace/engine/operators/read_models/read_model_node.hpp>
#include <millrace/engine/operators/read_models/sink_writer.hpp>

namespace millrace::detail {

/// The rows of a read model. A correction gets the lowest version that replaces the listed row, so it never replaces
/// what a worker has written since.
class ReadModelRows final : public KeyedOutput {
 public:
  /// The cluster must outlive this object.
  ReadModelRows(ClusterAccess& cluster, const PlannedOutput& output, std::int64_t version_for_new_rows = 0)
      : cluster_(cluster),
        model_(*read_model_of(*output.nodes.front())),
        has_sessions_(output.windows(cluster.plan).has_sessions),
        version_for_new_rows_(version_for_new_rows) {}

  /// Returns a change that the read model's node has received, as a row without id and content.
  [[nodiscard]] OutputRow encode(const Record& change) const;
  /// Gives such rows the ids and the contents that the read model would list them with. A delete's content is empty.
  void preview(std::span<OutputRow> rows);

  [[nodiscard]] std::string name() const override { return "read model '" + model_.name + "'"; }
  [[nodiscard]] std::string obstacle() override;
  void list(RowTable& held) override;
  void correct(std::span<const RowCorrection> corrections) override;

 private:
  void decode(const OutputRow& row, std::int64_t version, WriteBatch& batch) const;

  ClusterAccess& cluster_;
  const ReadModelNode& model_;
  bool has_sessions_;
  std::int64_t version_for_new_rows_;
};

}  // namespace millrace::detail
