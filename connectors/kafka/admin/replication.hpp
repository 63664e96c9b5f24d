#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <millrace/connectors/kafka/admin/admin.hpp>
#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail::kafka {

/// Makes the topics that an application creates as durable as its most replicated input.
class InputReplication {
 public:
  /// The arguments must outlive it. It asks the cluster only when it is first applied.
  InputReplication(Admin& admin, const Plan& plan) : admin_(admin), plan_(plan) {}

  /// Fills in the replication and `min.insync.replicas`, where the spec leaves them open and an input exists.
  void apply_to(TopicSpec& spec);

 private:
  void look_at_inputs();

  Admin& admin_;
  const Plan& plan_;
  /// Zero while no input is known.
  std::int32_t replicas_ = 0;
  std::optional<std::int64_t> least_in_sync_;
};

/// The inputs of a plan, and all the topics that are created for it but for its outputs.
[[nodiscard]] std::vector<std::string> replicated_topics(const Plan& plan);

/// Describes those of them that exist.
[[nodiscard]] Descriptions describe_replicated_topics(Admin& admin, const Plan& plan);

/// For each of those topics that is no input, how many fewer replicas it has than the most replicated input.
[[nodiscard]] std::map<std::string, std::int32_t> missing_replicas(const Plan& plan, const Descriptions& topics);

/// One for each topic that lacks replicas.
[[nodiscard]] std::vector<std::string> replication_warnings(const Plan& plan, const Descriptions& topics);

}  // namespace millrace::detail::kafka
