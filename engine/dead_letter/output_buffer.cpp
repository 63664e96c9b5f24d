#include <millrace/engine/dead_letter/output_buffer.hpp>

namespace millrace::detail {

void OutputBuffer::BufferedTopic::write(const OutRecord& record) {
  if (!buffer_.holding_) return topic_.write(record);
  topic_.check(record);
  OutRecord& copy = buffer_.held_.emplace_back(&topic_, record).second;
  BatchMemory& memory = buffer_.memory_;
  if (copy.key) copy.key = memory.keep(*copy.key);
  if (copy.value) copy.value = memory.keep(*copy.value);
  copy.tombstone_json = memory.keep(copy.tombstone_json);
  copy.headers = memory.keep_headers(copy.headers);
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
