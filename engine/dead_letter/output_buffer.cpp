#include <millrace/engine/dead_letter/output_buffer.hpp>

namespace millrace::detail {

class OutputBuffer::BufferedTopic final : public OutputTopic {
 public:
  BufferedTopic(OutputBuffer& outbox, OutputTopic& topic) : output_buffer_(outbox), topic_(topic) {}

  [[nodiscard]] Traits traits() const override { return topic_.traits(); }
  void check(const OutRecord& record) const override { topic_.check(record); }

  void write(const OutRecord& record) override {
    if (!output_buffer_.holding_) return topic_.write(record);
    topic_.check(record);
    OutRecord& copy = output_buffer_.held_.emplace_back(&topic_, record).second;
    BatchMemory& memory = output_buffer_.memory_;
    if (copy.key) copy.key = memory.keep(*copy.key);
    if (copy.value) copy.value = memory.keep(*copy.value);
    copy.tombstone_json = memory.keep(copy.tombstone_json);
    copy.headers = memory.keep_headers(copy.headers);
  }

 private:
  OutputBuffer& output_buffer_;
  OutputTopic& topic_;
};

OutputBuffer::OutputBuffer(Topics& topics) : topics_(topics) {}
OutputBuffer::~OutputBuffer() = default;

OutputTopic& OutputBuffer::output(const std::string& name) {
  try {
    return output(topics_.output(name));
  } catch (const SetupError& error) {
    throw SystemFault(error.what());  // The record that has chosen the topic is not to blame for the settings.
  }
}

OutputTopic& OutputBuffer::output(OutputTopic& topic) {
  std::unique_ptr<BufferedTopic>& tray = buffered_topics_[&topic];
  if (!tray) tray = std::make_unique<BufferedTopic>(*this, topic);
  return *tray;
}

void OutputBuffer::send() {
  for (const auto& [topic, record] : held_) topic->write(record);
  drop();
}

void OutputBuffer::drop() {
  holding_ = false;
  held_.clear();
  memory_.clear();
}

}  // namespace millrace::detail
