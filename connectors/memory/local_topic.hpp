#pragma once

#include <deque>
#include <string>

#include <millrace/engine/io/topics.hpp>

namespace millrace::detail {

/// A replay has no broker to carry its repartition topics, so this class stands in for one. It is a single partition of
/// values in memory, and each value is dropped once it has been read. A worker reads repartition topics before sources,
/// so the topic never holds more than the frames of one step.
class LocalTopic final : public InputTopic {
 public:
  [[nodiscard]] Traits traits() const override { return {}; }
  std::unique_ptr<Reader> open(const ReadRequest& request) override;
  [[nodiscard]] OutputTopic& output() { return writer_; }

 private:
  class FrameQueueReader;
  class Writer final : public OutputTopic {
   public:
    [[nodiscard]] Traits traits() const override { return {}; }
    void write(const OutRecord& record) override { values.emplace_back(record.value.value_or("")); }

    std::deque<std::string> values;
  };

  Writer writer_;
};

}  // namespace millrace::detail
