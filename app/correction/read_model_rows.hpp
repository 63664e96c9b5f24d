#pragma once

#include <millrace/app/correction/cluster_access.hpp>
#include <millrace/app/correction/keyed_output.hpp>
#include <millrace/engine/io/clock.hpp>
#include <millrace/engine/operators/read_models/read_model_node.hpp>
#include <millrace/engine/operators/read_models/sink_writer.hpp>

namespace millrace::detail {

/// The rows of a read model. A correction gets the lowest version that replaces the listed row, so it never replaces
/// what a worker has written since.
class ReadModelRows final : public KeyedOutput {
 public:
  /// The arguments must outlive this object.
  ReadModelRows(ClusterAccess& cluster, const ReadModelNode& model) : cluster_(cluster), model_(model) {}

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
  /// The version of a row that is added. It is above that of an earlier delete, and below those of later writes.
  std::int64_t first_version_ = millis(SystemClock().now()) * 1000;
};

}  // namespace millrace::detail
