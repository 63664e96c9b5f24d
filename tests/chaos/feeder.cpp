#include "chaos/feeder.hpp"

using namespace std::chrono_literals;

namespace chaos {
namespace {

PlainClient feeding_client(const std::string& brokers, ClientSettings settings) {
  settings.insert({{"enable.idempotence", "true"}, {"message.timeout.ms", "0"}});
  return plain_client(RD_KAFKA_PRODUCER, brokers, std::move(settings));
}

}  // namespace

Feeder::Feeder(const std::string& brokers, std::string topic, std::uint64_t seed, ClientSettings settings)
    : client_(feeding_client(brokers, std::move(settings))),
      topic_(std::move(topic)),
      payments_(seed),
      thread_([this](const std::stop_token& stop) { feed(stop); }) {}

std::int64_t Feeder::event_time() {
  const std::scoped_lock lock(mutex_);
  return payments_.now();
}

const std::vector<Payment>& Feeder::stop() {
  thread_.request_stop();
  if (thread_.joinable()) thread_.join();
  if (failure_) std::rethrow_exception(failure_);
  flush();
  return sent_;
}

void Feeder::close_windows() {
  for (std::int32_t partition = 0; partition < partitions; ++partition) send(payments_.closing(partition));
  flush();
}

void Feeder::feed(const std::stop_token& stop) {
  try {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(50ms)) {
      const std::scoped_lock lock(mutex_);
      for (int i = 0; i < 15; ++i) send(sent_.emplace_back(payments_.next()));
      rd_kafka_poll(client_.get(), 0);
    }
  } catch (...) {
    failure_ = std::current_exception();
  }
}

void Feeder::send(const Payment& payment) {
  std::string value = to_json(payment);
  require_success(rd_kafka_producev(client_.get(), RD_KAFKA_V_TOPIC(topic_.c_str()),
                                    RD_KAFKA_V_PARTITION(payment.partition), RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
                                    RD_KAFKA_V_KEY(payment.account.data(), payment.account.size()),
                                    RD_KAFKA_V_VALUE(value.data(), value.size()), RD_KAFKA_V_END),
                  "write a payment");
}

void Feeder::flush() { require_success(rd_kafka_flush(client_.get(), 60'000), "deliver the payments"); }

}  // namespace chaos
