#pragma once

#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "chaos/payments.hpp"
#include "support/plain_client.hpp"

namespace chaos {

/// Writes payments to a topic at a steady rate, however long the broker is away.
class Feeder {
 public:
  /// `settings` are added to those of its client.
  Feeder(const std::string& brokers, std::string topic, std::uint64_t seed, ClientSettings settings);

  /// No payment so far has a later time.
  [[nodiscard]] std::int64_t event_time();

  /// Stops, and returns all that it has sent.
  const std::vector<Payment>& stop();
  /// After `stop`, writes one more to each partition, which closes every window of those before.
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
