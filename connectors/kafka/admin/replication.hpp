#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <millrace/connectors/kafka/admin/admin.hpp>
#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail::kafka {

/// A broker's default replication is often lower than that of an application's inputs, so a failure that the inputs
/// survive could lose the state. This class makes new topics as durable as the most replicated input.
class InputReplication {
 public:
  /// The arguments must outlive this object. It does not contact the cluster until `apply_to` is called.
  InputReplication(Admin& admin, const Plan& plan) : admin_(admin), plan_(plan) {}

  /// Sets the replication factor and `min.insync.replicas`, unless the spec already has them or no input exists yet.
  void apply_to(TopicSpec& spec);

 private:
  void look_at_inputs();

  Admin& admin_;
  const Plan& plan_;
  /// The highest replication factor among the inputs, or zero while no input is known.
  std::int32_t replicas_ = 0;
  std::optional<std::int64_t> least_in_sync_;
};

/// Lists a plan's inputs, and all topics that are created for it except its outputs.
[[nodiscard]] std::vector<std::string> replicated_topics(const Plan& plan);

/// Describes the `replicated_topics` that exist.
[[nodiscard]] Descriptions describe_replicated_topics(Admin& admin, const Plan& plan);

/// For each of `topics` that is not an input, returns how many fewer replicas it has than the most replicated input.
[[nodiscard]] std::map<std::string, std::int32_t> missing_replicas(const Plan& plan, const Descriptions& topics);

/// Returns a warning for each topic that has fewer replicas than the inputs.
[[nodiscard]] std::vector<std::string> replication_warnings(const Plan& plan, const Descriptions& topics);

}  // namespace millrace::detail::kafka
