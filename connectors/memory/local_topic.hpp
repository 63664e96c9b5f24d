#pragma once

#include <deque>
#include <string>

#include <millrace/engine/io/topics.hpp>

namespace millrace::detail {

/// A replay's repartition topic: one partition of values, each forgotten once read. A worker reads repartitions before
/// sources, so it never holds more than one step's frames.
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
