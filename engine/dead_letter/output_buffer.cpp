#include <millrace/engine/dead_letter/output_buffer.hpp>

namespace millrace::detail {

class Outbox::Tray final : public OutputTopic {
 public:
  Tray(Outbox& outbox, OutputTopic& topic) : outbox_(outbox), topic_(topic) {}

  [[nodiscard]] Traits traits() const override { return topic_.traits(); }
  void check(const OutRecord& record) const override { topic_.check(record); }

  void write(const OutRecord& record) override {
    if (!outbox_.holding_) return topic_.write(record);
    topic_.check(record);
    OutRecord& copy = outbox_.held_.emplace_back(&topic_, record).second;
    BatchMemory& memory = outbox_.memory_;
    if (copy.key) copy.key = memory.keep(*copy.key);
    if (copy.value) copy.value = memory.keep(*copy.value);
    copy.tombstone_json = memory.keep(copy.tombstone_json);
    copy.headers = memory.keep_headers(copy.headers);
  }

 private:
  Outbox& outbox_;
  OutputTopic& topic_;
};

Outbox::Outbox(Topics& topics) : topics_(topics) {}
Outbox::~Outbox() = default;

OutputTopic& Outbox::output(const std::string& name) {
  try {
    return output(topics_.output(name));
  } catch (const SetupError& error) {
    throw SystemFault(error.what());  // The record that has chosen the topic is not to blame for the settings.
  }
}

OutputTopic& Outbox::output(OutputTopic& topic) {
  std::unique_ptr<Tray>& tray = trays_[&topic];
  if (!tray) tray = std::make_unique<Tray>(*this, topic);
  return *tray;
}

void Outbox::send() {
  for (const auto& [topic, record] : held_) topic->write(record);
  drop();
}

void Outbox::drop() {
  holding_ = false;
  held_.clear();
  memory_.clear();
}

}  // namespace millrace::detail
