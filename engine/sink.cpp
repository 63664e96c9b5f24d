#include <millrace/engine/sink.hpp>

#include <millrace/codec/codec.hpp>
#include <millrace/engine/context.hpp>
#include <millrace/engine/partitioner.hpp>

namespace millrace::detail {
namespace {

class Sink final : public Operator {
 public:
  Sink(TaskContext& context, const std::string& topic, Encoder encoder)
      : counters_(context.counters),
        output_(context.environment.topics.output(topic)),
        partitions_(output_.traits().partitions),
        encoder_(std::move(encoder)),
        encoded_{.key_form = output_.traits().key_form, .value_form = output_.traits().value_form} {}

  void receive(const Record& record, int input) override {
    encoded_.key.clear();
    encoded_.value.clear();
    encoded_.null_key = encoded_.tombstone = false;
    encoded_.partition_by.reset();
    encoder_(record, input, encoded_);

    OutRecord out{.headers = record.info.headers.all()};
    if (record.info.time != time_before_all) out.time = record.info.time;
    if (!encoded_.null_key) out.key = encoded_.key;
    if (!encoded_.tombstone) {
      out.value = encoded_.value;
    } else if (!encoded_.value.empty()) {
      out.tombstone_json = encoded_.value;
    }
    if (encoded_.partition_by) out.partition = partition_for(out.key->substr(0, *encoded_.partition_by), partitions_);
    output_.write(out);
    ++counters_.written;
  }

 private:
  Counters& counters_;
  OutputTopic& output_;
  std::int32_t partitions_;
  Encoder encoder_;
  Encoded encoded_;
};

}  // namespace

void add_sink(Graph& graph, std::vector<Edge> inputs, const std::string& topic, Encoder encoder) {
  auto make = [encoder = std::move(encoder)](TaskContext& context, const OperatorNode& node) {
    return std::make_unique<Sink>(context, node.sink, encoder);
  };
  graph.add({"to " + topic, std::move(inputs), OperatorNode{.make = std::move(make), .sink = topic}});
}

void append_window_start(Time start, Encoded& encoded) {
  if (encoded.key_form == Form::bytes) encoded.partition_by = encoded.key.size();
  encoded.key.push_back('@');
  append_time(start, encoded.key);
  if (encoded.key_form == Form::bytes) return;
  static const Codec<std::string> text = default_codec<std::string>();
  text.write(std::exchange(encoded.key, {}), encoded.key_form, encoded.key);
}

}  // namespace millrace::detail
