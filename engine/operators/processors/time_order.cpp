#include <millrace/engine/operators/processors/time_order.hpp>

#include <millrace/engine/operators/processors/processor.hpp>
#include <millrace/engine/operators/processors/processor_layout.hpp>

namespace millrace::detail {
namespace {

class TimeOrder final : public Processor {
 public:
  using Processor::Processor;

 private:
  void process(const Record& record, int /*input*/) override { outlet().send(record); }
};

}  // namespace

Edge add_time_order(Graph& graph, Edge input, const std::string& name, const ObjectType& keys, const ObjectType& values,
                    bool as_rows) {
  const InputSpec spec{&values, as_rows ? InputSpec::Kind::future_rows : InputSpec::Kind::records};
  const Edge ordered = add_processor(
      graph, "in time order", {input}, describe_store(name, {"queue", "a queue"}, keys.layout(), {&values.layout()}),
      Ordering::always, ResultKeys::same, [&keys, spec](TaskContext& context, const OperatorNode& node) {
        return std::make_unique<TimeOrder>(context, node, keys, std::vector{spec});
      });
  graph.operator_at(ordered).key_objects = &keys;
  graph.operator_at(ordered).value_objects = &values;
  graph.operator_at(ordered).keeps_values = true;
  return with_layout(graph, ordered, processor_layout(keys, ""));
}

}  // namespace millrace::detail
