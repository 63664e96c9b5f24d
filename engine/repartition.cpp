#include <millrace/engine/repartition.hpp>

#include <millrace/codec/ordered.hpp>
#include <millrace/engine/frame.hpp>

namespace millrace::detail {
namespace {

class RecordShuffle final : public Operator {
 public:
  RecordShuffle(const TaskContext& context, const std::string& name, const Type& key_type, const Type& value_type)
      : frames_(context, name), key_type_(key_type), value_type_(value_type) {}

  void receive(const Record& record, int /*input*/) override {
    key_.clear();
    append_ordered(key_type_, record.key, key_);
    frames_.add(key_, record.info, value_type_, record.value);
  }

  Time advance(const Advance& advance) override {
    frames_.advance(advance.watermark);
    if (advance.watermark == time_after_all) flush();
    return advance.watermark;
  }

  [[nodiscard]] bool holds_output() const override { return frames_.behind(); }
  void flush() override { frames_.send(); }

 private:
  FrameWriter frames_;
  const Type& key_type_;
  const Type& value_type_;
  std::string key_;
};

}  // namespace

Edge add_repartition(Graph& graph, Edge input, const std::string& name, const ObjectType& keys,
                     const ObjectType& values) {
  require_whole(values.layout(), "the repartition for '" + name + "'");
  auto make = [name, &keys, &values](TaskContext& context, const OperatorNode&) {
    return std::make_unique<RecordShuffle>(context, name, keys.layout(), values.layout());
  };
  const Edge writer = graph.add({"repartition", {input}, OperatorNode{.make = std::move(make)}});
  return graph.add({"records", {}, RepartitionNode{name, writer.from, &keys, &values}});
}

}  // namespace millrace::detail
