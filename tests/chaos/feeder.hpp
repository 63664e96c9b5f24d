#pragma once

#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "chaos/payments.hpp"
#include "support/plain_client.hpp"

namespace chaos {

/// Writes payments to a topic at a steady rate, and keeps going through any outage of the broker.
class Feeder {
 public:
  /// `settings` are added to the producer's own settings.
  Feeder(const std::string& brokers, std::string topic, std::uint64_t seed, ClientSettings settings);

  /// Returns the current event time. No payment so far is later.
  [[nodiscard]] std::int64_t event_time();

  /// Stops writing, and returns all payments that were sent.
  const std::vector<Payment>& stop();
  /// Writes one more payment to each partition, which closes the windows of all earlier payments. Call `stop` first.
  void close_windows();

 private:
  void feed(const std::stop_token& stop);
  void send(const Payment& payment);
  void flush();

  PlainClient client_;
  std::string topic_;
  std::mutex mutex_;
  Payments payments_;
  std::vector<Payment> sent_;
  std::exception_ptr failure_;
  std::jthread thread_;
};

}  // namespace chaos
