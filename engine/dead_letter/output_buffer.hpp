#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include <millrace/core/batch_memory.hpp>
#include <millrace/engine/io/topics.hpp>

namespace millrace::detail {

/// Stands before a task's output topics, and can hold their records back until it is known that they count.
class OutputBuffer {
 public:
  explicit OutputBuffer(Topics& topics);
  ~OutputBuffer();

  [[nodiscard]] OutputTopic& output(const std::string& name);
  [[nodiscard]] OutputTopic& output(OutputTopic& topic);

  /// Holds all that is written until one of the two calls below.
  void hold() { holding_ = true; }
  void send();
  void drop();

 private:
  class BufferedTopic;

  Topics& topics_;
  std::map<const OutputTopic*, std::unique_ptr<BufferedTopic>> buffered_topics_;
  bool holding_ = false;
  std::vector<std::pair<OutputTopic*, OutRecord>> held_;
  BatchMemory memory_;
};

}  // namespace millrace::detail
