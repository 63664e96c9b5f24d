#include <millrace/connectors/kafka/kafka_log.hpp>

#include <fmt/format.h>

#include <millrace/connectors/kafka/producer.hpp>
#include <millrace/engine/clock.hpp>

namespace millrace::detail::kafka {
namespace {

using namespace std::chrono_literals;
constexpr Duration housekeeping_interval = 5s;
// The broker looks for transactions that have timed out this often, with some room.
constexpr Duration broker_sweep = 15s;

}  // namespace

class KafkaLog::Output final : public OutputTopic {
 public:
  Output(KafkaLog& log, std::string name, std::int32_t partitions)
      : log_(log), name_(std::move(name)), partitions_(partitions) {}

  [[nodiscard]] Traits traits() const override { return {.partitions = partitions_}; }

  void write(const OutRecord& record) override {
    Producer& producer = log_.producer();
    if (target_ == nullptr) target_ = &producer.target(name_);
    producer.write(*target_, record);
  }

  void forget_producer() { target_ = nullptr; }

 private:
  KafkaLog& log_;
  std::string name_;
  std::int32_t partitions_;
  Producer::Target* target_ = nullptr;
};

KafkaLog::KafkaLog(KafkaSettings settings, Admin& admin, std::string app_id, Duration transaction_timeout)
    : settings_(std::move(settings)),
      admin_(admin),
      app_id_(std::move(app_id)),
      consumer_(settings_, admin, Consumer::Until::stopped),
      group_(settings_, app_id_),
      producer_(std::make_unique<Producer>(settings_, app_id_, transaction_timeout)) {
  transaction_timeout_ = producer_->transaction_timeout();
}

KafkaLog::~KafkaLog() {
  if (producer_) producer_->abort();
}

OutputTopic& KafkaLog::output(const std::string& name) {
  if (const auto known = outputs_.find(name); known != outputs_.end()) return *known->second;
  const std::int32_t partitions = consumer_.topic(name).traits().partitions;
  return *outputs_.emplace(name, std::make_unique<Output>(*this, name, partitions)).first->second;
}

// The producer for the open transaction, or for the next. A new producer takes a new epoch, which is safe only by way
// of a recovery: another worker may have committed meanwhile.
Producer& KafkaLog::producer() {
  if (!std::exchange(in_transaction_, true) && producer_->suspect()) {
    throw TransactionLost("the last commit was slow, so its producer is being replaced");
  }
  return *producer_;
}

void KafkaLog::commit(std::span<const InputOffset> offsets) {
  producer().commit(app_id_, offsets);
  in_transaction_ = false;
  for (const InputOffset& input : offsets) {
    if (input.purge) to_purge_[{input.topic, input.partition}] = input.offset;
  }
  keep_house();
}

// A new producer's first act is to settle its predecessor's transaction, whatever state that was left in.
void KafkaLog::abort() {
  for (const auto& [name, output] : outputs_) output->forget_producer();
  producer_.reset();
  producer_ = std::make_unique<Producer>(settings_, app_id_, transaction_timeout_);
  in_transaction_ = false;
}

std::int64_t KafkaLog::written_through(const std::string& topic, std::int32_t partition) {
  return producer_->target(topic).written_through[partition];
}

std::optional<std::int64_t> KafkaLog::group_offset(const std::string& topic, std::int32_t partition) {
  return group_.get({topic, partition}, transaction_timeout_ + broker_sweep);
}

ChangelogExtent KafkaLog::changelog(const std::string& topic, std::int32_t partition) {
  const std::optional<TopicDescription> description = admin_.describe(topic);
  if (!description) throw Error(fmt::format("the changelog topic '{}' has been deleted", topic));
  return {.topic_id = description->id,
          .begin = admin_.offset({topic, partition}, Admin::End::first),
          .end = admin_.offset({topic, partition}, Admin::End::high),
          .tombstone_life = Duration(std::stoll(admin_.config(topic).at("delete.retention.ms")))};
}

void KafkaLog::wait(Duration longest) {
  keep_house();
  consumer_.wait(longest);
}

void KafkaLog::keep_house() {
  const Time now = SystemClock().now();
  if (!elapsed(last_housekeeping_, now, housekeeping_interval)) return;
  last_housekeeping_ = now;
  if (!to_purge_.empty()) admin_.purge(std::exchange(to_purge_, {}));
  consumer_.check_partitions();
}

}  // namespace millrace::detail::kafka
