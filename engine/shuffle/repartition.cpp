#include <millrace/engine/shuffle/repartition.hpp>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/engine/io/partitioner.hpp>
#include <millrace/engine/shuffle/frame_writer.hpp>

namespace millrace::detail {
namespace {

class RecordShuffle final : public Operator {
 public:
  RecordShuffle(const TaskContext& context, Repartition repartition)
      : repartition_(std::move(repartition)), frames_(context, repartition_.name) {}

  void receive(const Record& record, int /*input*/) override {
    key_.clear();
    append_ordered(repartition_.keys.layout(), record.key, key_);
    const std::int32_t partitions = frames_.partitions();
    if (repartition_.partitioner && partitions > 1) {
      add(checked_partition(repartition_.partitioner(record, partitions), partitions), record);
    } else {
      add(partition_for(key_, partitions), record);
    }
  }

  Time advance(const Advance& advance) override {
    frames_.set_whole_from(advance.whole_from);
    frames_.advance(advance.watermark);
    return advance.watermark;
  }

 private:
  void add(std::int32_t partition, const Record& record) {
    frames_.add(partition, key_, record.info, repartition_.values.layout(), record.value);
  }

  Repartition repartition_;
  FrameWriter frames_;
  std::string key_;
};

}  // namespace

Edge add_repartition(Graph& graph, Edge input, const Repartition& repartition) {
  if (repartition.partitions < 0)
    throw SetupError("repartition '" + repartition.name + "' cannot have a negative number of partitions");
  auto make = [repartition](TaskContext& context, const OperatorNode&) {
    return std::make_unique<RecordShuffle>(context, repartition);
  };
  const Edge writer = graph.add(
      {"repartition", {input}, OperatorNode{.definition = define_operator(std::move(make)), .keeps_values = true}});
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
