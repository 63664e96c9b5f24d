#include <millrace/engine/operators/sinks/sink.hpp>

#include <algorithm>

#include <millrace/codec/codec.hpp>
#include <millrace/engine/context/context.hpp>
#include <millrace/engine/io/partitioner.hpp>

namespace millrace::detail {
namespace {

/// Whether a sink writes exactly the bytes that the sources read, for keys and for values. Whatever a program's
/// function returns counts as a new key or value.
struct PassThrough {
  bool keys = false;
  bool values = false;
};

bool carries_raw_values(const Graph& graph, Edge edge) {
  const auto follow = [](const OperatorNode& op) {
    return op.keeps_values ? Graph::Follow::all_inputs : Graph::Follow::none;
  };
  return std::ranges::all_of(graph.origins_of(edge.from, follow), [](const Node* origin) {
    const auto* source = std::get_if<SourceNode>(&origin->role);
    return source != nullptr && source->schemas.has_raw_values;
  });
}

bool carries_raw_keys(const Graph& graph, Edge edge) {
  return std::ranges::all_of(key_origins(graph, edge), [](const Node* origin) {
    const auto* source = std::get_if<SourceNode>(&origin->role);
    return source != nullptr && source->keys == SourceNode::Keys::own && source->schemas.has_raw_keys;
  });
}

PassThrough pass_through_to(const Graph& graph, const OperatorNode& sink) {
  PassThrough found{sink.sink->schemas.has_raw_keys, sink.sink->schemas.has_raw_values};
  for (const Edge& input : graph.nodes[sink.index].inputs) {
    found.keys = found.keys && carries_raw_keys(graph, input);
    found.values = found.values && carries_raw_values(graph, input);
  }
  return found;
}

class Sink final : public Operator {
 public:
  Sink(TaskContext& context, const OperatorNode& node, Encoder encoder, TopicChooser choose)
      : context_(context),
        node_(node),
        encoder_(std::move(encoder)),
        choose_(std::move(choose)),
        writes_rows_(node.sink->rows),
        passes_(pass_through_to(context.environment.plan.graph(), node)) {
    if (!choose_) select_topic(node.sink->topic);
  }

  void receive(const Record& record, int input) override {
    if (choose_) select_topic(choose_(record));
    encoded_.key.clear();
    encoded_.value.clear();
    encoded_.null_key = encoded_.tombstone = false;
    encoded_.partition_by.reset();
    encoded_.partition.reset();
    encoded_.window_of.reset();
    encoder_(record, input, encoded_);

    OutRecord out{.headers = record.info.headers.all(), .is_row = writes_rows_};
    const auto describes_input = [this](const Header& header) { return describes_only_the_input(header); };
    if (std::ranges::any_of(out.headers, describes_input)) {
      headers_.assign(out.headers.begin(), out.headers.end());
      std::erase_if(headers_, describes_input);
      out.headers = headers_;
    }
    if (record.info.time != time_before_all) out.time = record.info.time;
    if (!encoded_.null_key) out.key = encoded_.key;
    if (!encoded_.tombstone) {
      out.value = encoded_.value;
    } else if (!encoded_.value.empty()) {
      out.tombstone_json = encoded_.value;
    }
    if (encoded_.partition) {
      out.partition = checked_partition(*encoded_.partition, encoded_.partitions);
    } else if (encoded_.partition_by) {
      out.partition = partition_for(out.key->substr(0, *encoded_.partition_by), encoded_.partitions);
    }
    output_->write(out);
    ++context_.counters.written;
    // A tombstone has no value that could name its window, so listeners get its whole key.
    const std::string_view key = encoded_.window_of && out.value ? *encoded_.window_of : encoded_.key;
    for (TaskListener* listener : listeners_) listener->on_result(node_, record.info.time, key, out.value);
  }

 private:
  // A header that names a schema describes the bytes that were read. It is wrong for any other bytes.
  [[nodiscard]] bool describes_only_the_input(const Header& header) const {
    if (header.name == key_schema_header) return !passes_.keys;
    if (header.name == value_schema_header) return !passes_.values;
    return encoded_.is_event && (header.name.starts_with("ce_") || header.name == "content-type");
  }

  void select_topic(const std::string& topic) {
    if (output_ != nullptr && topic == topic_) return;
    if (choose_) context_.environment.plan.check_chosen_topic(topic);
    output_ = &context_.output(topic);
    topic_ = topic;
    const OutputTopic::Traits traits = output_->traits();
    // In a file, a table's row and its key are on one line, so both must be JSON.
    const auto form = [this](Form wanted) { return writes_rows_ && wanted == Form::line ? Form::json : wanted; };
    encoded_.key_form = form(traits.key_form);
    encoded_.value_form = form(traits.value_form);
    encoded_.partitions = traits.partitions;
  }

  const TaskContext& context_;
  const OperatorNode& node_;
  std::vector<TaskListener*> listeners_ = context_.environment.record_listeners();
  Encoder encoder_;
  TopicChooser choose_;
  bool writes_rows_;
  PassThrough passes_;
  std::string topic_;
  OutputTopic* output_ = nullptr;

  Encoded encoded_;
  std::vector<Header> headers_;
};

}  // namespace

void add_sink(Graph& graph, std::vector<Edge> inputs, const SinkDescription& sink, Encoder encoder,
              TopicChooser choose) {
  if (!choose && sink.topic.empty()) throw SetupError("to() needs the name of a topic");
  const std::string label = choose ? "to the topic that each record chooses" : "to " + sink.topic;
  auto make = [encoder = std::move(encoder), choose = std::move(choose)](TaskContext& context,
                                                                         const OperatorNode& node) {
    return std::make_unique<Sink>(context, node, encoder, choose);
  };
  graph.add({label, std::move(inputs),
             OperatorNode{.definition = define_operator(std::move(make)), .is_output = true, .sink = sink}});
}

void append_window_start(Time start, Encoded& encoded) {
  encoded.window_of = encoded.key;
  if (encoded.key_form == Form::bytes) encoded.partition_by = encoded.key.size();
  encoded.key.push_back('@');
  append_time(start, encoded.key);
  if (encoded.key_form == Form::bytes) return;
  static const Codec<std::string> text = default_codec<std::string>();
  text.write(std::exchange(encoded.key, {}), encoded.key_form, encoded.key);
}

}  // namespace millrace::detail
