#include <millrace/connectors/kafka/produce/transactions.hpp>

#include <fmt/format.h>

#include <millrace/connectors/kafka/produce/producer.hpp>
#include <millrace/connectors/kafka/produce/record_size.hpp>
#include <millrace/core/log.hpp>
#include <millrace/engine/io/clock.hpp>
#include <millrace/engine/recovery/changelog_record.hpp>

namespace millrace::detail::kafka {

class Transactions::Output final : public OutputTopic {
 public:
  Output(Transactions& owner, std::string name, std::int32_t partitions, std::size_t limit)
      : owner_(owner), name_(std::move(name)), partitions_(partitions), limit_(limit) {}

  [[nodiscard]] Traits traits() const override {
    return {.partitions = partitions_, .largest_record = largest_key_and_value(limit_, owner_.largest_record_)};
  }
  [[nodiscard]] std::size_t limit() const { return limit_; }
  void forget_producer() { target_ = nullptr; }
  void mark_producers() { marks_producers_ = true; }

  void check(const OutRecord& record) const override { check_size(record, name_, limit_, owner_.largest_record_); }

  void write(const OutRecord& record) override {
    check(record);
    if (target_ == nullptr) {
      target_ = &owner_.producer_->target(name_, partitions_);
      if (marks_producers_) write_producer_marker(*this, record.partition.value_or(0));
    }
    owner_.producer_->write(*target_, record);
  }

 private:
  Transactions& owner_;
  std::string name_;
  std::int32_t partitions_;
  std::size_t limit_;
  Producer::Target* target_ = nullptr;
  bool marks_producers_ = false;
};

Transactions::Transactions(KafkaSettings settings, Admin& admin, const Plan& plan, TransactionSettings transactions,
                           const std::shared_ptr<Wakeup>& wakeup)
    : settings_(std::move(settings)),
      transactions_(std::move(transactions)),
      admin_(admin),
      consumer_(settings_, admin, Consumer::Until::stopped, wakeup) {
  // Each topic is described now, so that no later call has to wait.
  for (const std::string& topic : plan.sink_topics()) add_output(topic);
  for (const Subtopology& subtopology : plan.subtopologies()) {
    add_output(subtopology.changelog);
    outputs_.at(subtopology.changelog)->mark_producers();
    for (const PlannedInput& input : subtopology.inputs) {
      if (input.source) {
        consumer_.topic(input.topic);
        continue;
      }
      if (!repartition_consumer_) repartition_consumer_.emplace(settings_, admin, Consumer::Until::stopped, wakeup);
      add_output(*repartitions_.insert(input.topic).first);
    }
  }
  // Maintenance commands may run before these topics have been created.
  for (const std::vector<std::string>& topics : {plan.dead_letter_topics(), plan.retry_topics()}) {
    for (const std::string& topic : topics) {
      if (admin.describe(topic)) add_output(topic);
    }
  }
  fit_producer_to_outputs();
  producer_ = std::make_unique<Producer>(settings_, transactions_.id, transactions_.timeout);
  transactions_.timeout = producer_->transaction_timeout();
  largest_record_ = producer_->largest_record();
  settle(false);
}

Transactions::~Transactions() {
  closing_ = true;
  if (settling_.valid()) settling_.wait();
  producer_->abort();
}

InputTopic& Transactions::input(const std::string& name) {
  return (repartitions_.contains(name) ? *repartition_consumer_ : consumer_).topic(name);
}

// The two consumers share one wakeup, so waiting on either waits for both.
void Transactions::wait(Duration longest) {
  if (repartition_consumer_) repartition_consumer_->note_idle_thread();
  consumer_.wait(longest);
}

void Transactions::add_output(const std::string& name) {
  outputs_.emplace(name,
                   std::make_unique<Output>(*this, name, input(name).traits().partitions, largest_batch(admin_, name)));
}

void Transactions::fit_producer_to_outputs() {
  std::vector<std::size_t> limits;
  limits.reserve(outputs_.size());
  for (const auto& [name, output] : outputs_) limits.push_back(output->limit());
  fit_producer(settings_.send_queue, limits);
}

// The constructor has added every topic that the plan names. Only a topic that is chosen at run time can be new here.
OutputTopic& Transactions::output(const std::string& name) {
  try {
    if (!outputs_.contains(name)) add_output(name);
  } catch (const NoAnswer& no_answer) {
    throw TransactionLost(no_answer.what());
  }
  return *outputs_.at(name);
}

bool Transactions::ready() {
  if (std::exchange(replace_producer_, false)) abort();
  if (!settling_.valid()) {
    producer_->send_lingering();
    return true;
  }
  if (settling_.wait_for(Duration(0)) != std::future_status::ready) return false;
  settling_.get();
  return true;
}

void Transactions::wait_until_ready() {
  constexpr Duration longest_wait = std::chrono::seconds(30);
  const SystemClock clock;
  for (const Time began = clock.now(); !ready(); wait(Duration(5))) {
    if (elapsed(began, clock.now(), longest_wait)) throw NoAnswer("cannot start a transaction");
  }
}

void Transactions::abort() {
  if (!settling_.valid()) settle(true);
}

// Aborts the open transaction in the background, or replaces the producer if that fails. Starting a new producer ends
// its predecessor's transaction, whatever state that was left in.
void Transactions::settle(bool started) {
  for (const auto& [name, output] : outputs_) output->forget_producer();
  settling_ = std::async(std::launch::async, [this, started] {
    if (started && producer_->abort()) return;
    if (started) producer_ = std::make_unique<Producer>(settings_, transactions_.id, transactions_.timeout);
    while (!closing_ && !producer_->start()) {
    }
  });
}

void Transactions::send_offsets(std::span<const InputOffset> offsets,
                                const rd_kafka_consumer_group_metadata_t& member) {
  producer_->send_offsets(offsets, member);
}

void Transactions::send_offsets(std::span<const InputOffset> offsets, const std::string& group) {
  producer_->send_offsets(offsets, *GroupMetadata(rd_kafka_consumer_group_metadata_new(group.c_str())));
}

void Transactions::flush() { producer_->flush(); }

void Transactions::commit() {
  producer_->commit();
  replace_producer_ = producer_->needs_replacing();
}

OffsetRange Transactions::written(const std::string& topic, std::int32_t partition) {
  const std::map<std::int32_t, OffsetRange>& written = producer_->target(topic).written;
  // The broker may no longer know the offset of a record that it was sent twice.
  if (!written.contains(partition) || written.at(partition).begin < 0)
    throw TransactionLost(fmt::format("Kafka has not said where in topic '{}' the records went", topic));
  return written.at(partition);
}

}  // namespace millrace::detail::kafka
