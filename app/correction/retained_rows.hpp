#pragma once

#include <millrace/app/correction/cluster_access.hpp>
#include <millrace/app/correction/keyed_output.hpp>
#include <millrace/engine/operators/windows/window_output.hpp>
#include <millrace/engine/query/readable_store.hpp>

namespace millrace::detail {

/// The results that a window's store retains. They are listed from the changelog, and the corrections are sent to the
/// store's tasks.
class RetainedRows final : public KeyedOutput {
 public:
  /// The arguments must outlive this object. `node` belongs to the cluster's plan.
  RetainedRows(ClusterAccess& cluster, const OperatorNode& node, StateBackends& temporary);

  /// The entry must not be one that erases.
  [[nodiscard]] OutputRow row_of(const RetainedEntry& entry, std::int32_t task = 0) const;

  [[nodiscard]] std::string name() const override { return "store '" + store_.name() + "'"; }
  [[nodiscard]] std::string key_text(const OutputRow& row) const override;
  void list(RowTable& held) override;
  void correct(std::span<const RowCorrection> corrections) override;

 private:
  ClusterAccess& cluster_;
  const OperatorNode& node_;
  const Subtopology& subtopology_;
  ReadableStore store_;
  /// Has a row for each record key that is in the store, which says what task holds it.
  RowTable tasks_of_keys_;
  std::string state_id_;
};

}  // namespace millrace::detail
