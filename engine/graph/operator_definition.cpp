#include <millrace/engine/graph/operator_definition.hpp>

#include <utility>

#include <millrace/engine/graph/graph.hpp>
#include <millrace/engine/graph/packed_record.hpp>

namespace millrace::detail {
namespace {

class PlainDefinition final : public OperatorDefinition {
 public:
  explicit PlainDefinition(MakeOperator make) : make_(std::move(make)) {}

  [[nodiscard]] std::unique_ptr<Operator> make(TaskContext& context, const OperatorNode& node) const override {
    return make_(context, node);
  }

 private:
  MakeOperator make_;
};

}  // namespace

RangeInput OperatorDefinition::input_for(const OperatorNode& node, const RangeRequest& request) const {
  if (!node.depends_on_history()) return {request.results, nullptr};
  return {TimeRange(), records_within(request.results)};
}

std::vector<PendingRecord> OperatorDefinition::pending_records(char part, const StoredValue& value) const {
  return queued_records(part, value);
}

std::shared_ptr<const OperatorDefinition> define_operator(MakeOperator make) {
  return std::make_shared<PlainDefinition>(std::move(make));
}

}  // namespace millrace::detail
