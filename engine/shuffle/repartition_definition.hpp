#pragma once

#include <millrace/engine/shuffle/repartition.hpp>

namespace millrace::detail {

/// The definition of the node that writes records to a repartition topic.
class RepartitionDefinition final : public OperatorDefinition {
 public:
  explicit RepartitionDefinition(Repartition described) : repartition(std::move(described)) {}

  [[nodiscard]] std::unique_ptr<Operator> make(TaskContext& context, const OperatorNode& node) const override;

  const Repartition repartition;
};

/// `key` has the ordered bytes of the record's key.
[[nodiscard]] std::int32_t choose_partition(const Repartition& repartition, const Record& record, std::string_view key,
                                            std::int32_t partitions);

}  // namespace millrace::detail
