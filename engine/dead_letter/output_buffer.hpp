#pragma once

#include <map>
#include <vector>

#include <millrace/core/batch_memory.hpp>
#include <millrace/engine/io/topics.hpp>

namespace millrace::detail {

/// Sits between a task's operators and its output topics. It can hold records back until it is known that they will not
/// be rolled back.
class OutputBuffer {
 public:
  /// Returns the output to write in place of `topic`. It lives as long as this buffer, and `topic` must too.
  [[nodiscard]] OutputTopic& output(OutputTopic& topic) {
    return buffered_topics_.try_emplace(&topic, *this, topic).first->second;
  }

  /// Holds back everything that is written, until `send` or `drop` is called.
  void hold() { holding_ = true; }
  void send();
  void drop();

 private:
  class BufferedTopic final : public OutputTopic {
   public:
    BufferedTopic(OutputBuffer& buffer, OutputTopic& topic) : buffer_(buffer), topic_(topic) {}

    [[nodiscard]] Traits traits() const override { return topic_.traits(); }
    void check(const OutRecord& record) const override { topic_.check(record); }
    void write(const OutRecord& record) override;

   private:
    OutputBuffer& buffer_;
    OutputTopic& topic_;
  };

  std::map<const OutputTopic*, BufferedTopic> buffered_topics_;
  bool holding_ = false;
  std::vector<std::pair<OutputTopic*, OutRecord>> held_;
  BatchMemory memory_;
};

}  // namespace millrace::detail
