#include <millrace/engine/shuffle/repartition.hpp>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/engine/io/partitioner.hpp>
#include <millrace/engine/shuffle/frame_writer.hpp>
#include <millrace/engine/shuffle/repartition_definition.hpp>

namespace millrace::detail {
namespace {

class RecordShuffle final : public Operator {
 public:
  RecordShuffle(const TaskContext& context, Repartition repartition)
      : repartition_(std::move(repartition)), frames_(context, repartition_.name) {}

  void receive(const Record& record, int /*input*/) override {
    key_.clear();
    append_ordered(repartition_.keys.layout(), record.key, key_);
    const std::int32_t partition = choose_partition(repartition_, record, key_, frames_.partitions());
    frames_.add(partition, key_, record.info, repartition_.values.layout(), record.value);
  }

  Time advance(const Advance& advance) override {
    frames_.set_whole_from(advance.whole_from);
    frames_.advance(advance.watermark);
    return advance.watermark;
  }

 private:
  Repartition repartition_;
  FrameWriter frames_;
  std::string key_;
};

}  // namespace

std::unique_ptr<Operator> RepartitionDefinition::make(TaskContext& context, const OperatorNode& /*node*/) const {
  return std::make_unique<RecordShuffle>(context, repartition);
}

std::int32_t choose_partition(const Repartition& repartition, const Record& record, std::string_view key,
                              std::int32_t partitions) {
  if (!repartition.partitioner || partitions == 1) return partition_for(key, partitions);
  return checked_partition(repartition.partitioner(record, partitions), partitions);
}

Edge add_repartition(Graph& graph, Edge input, const Repartition& repartition) {
  if (repartition.partitions < 0)
    throw SetupError("repartition '" + repartition.name + "' cannot have a negative number of partitions");
  const Edge writer = graph.add(
      {"repartition",
       {input},
       OperatorNode{.definition = std::make_shared<RepartitionDefinition>(repartition), .keeps_values = true}});
  return graph.add({"records",
                    {},
                    RepartitionNode{.name = repartition.name,
                                    .use = repartition.use,
                                    .writer = writer.from,
                                    .key_objects = &repartition.keys,
                                    .value_objects = &repartition.values,
                                    .partitions = repartition.partitions}});
}

}  // namespace millrace::detail
