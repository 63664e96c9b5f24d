#include <millrace/connectors/memory/local_topic.hpp>

namespace millrace::detail {

class LocalTopic::FrameQueueReader final : public Reader {
 public:
  explicit FrameQueueReader(std::deque<std::string>& values) : values_(values) {}

  Batch read(std::size_t most) override {
    if (most == 0 || values_.empty()) return {{}, position_, Batch::State::caught_up};
    value_ = std::move(values_.front());
    values_.pop_front();
    record_.value = value_;
    record_.offset = position_++;
    return {{&record_, 1}, position_, Batch::State::caught_up};
  }

  [[nodiscard]] std::string locate(const RawRecord& /*record*/) const override { return "after a repartition"; }

 private:
  std::deque<std::string>& values_;
  std::string value_;
  RawRecord record_{0};
  std::int64_t position_ = 0;
};

std::unique_ptr<Reader> LocalTopic::open(const ReadRequest& /*request*/) {
  return std::make_unique<FrameQueueReader>(writer_.values);
}

}  // namespace millrace::detail
