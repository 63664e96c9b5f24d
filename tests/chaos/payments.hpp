#pragma once

#include <cstdint>
#include <random>
#include <string>

namespace chaos {

constexpr std::int32_t partitions = 4;

/// One input record. Times are in milliseconds since the epoch.
struct Payment {
  std::int64_t id = 0;
  std::int32_t partition = 0;
  /// The account is the record's Kafka key.
  std::string account;
  std::string shop;
  std::string card;
  std::int64_t cents = 0;
  std::int64_t time = 0;
};

std::string format_time(std::int64_t time);
std::string to_json(const Payment& payment);

/// An endless input that is determined by a seed. Most payments are a little out of order, and a few are far behind.
class Payments {
 public:
  explicit Payments(std::uint64_t seed) : random_(seed) {}

  Payment next();
  /// Returns the current event time. No payment so far is later.
  [[nodiscard]] std::int64_t now() const;
  /// Returns a payment so far ahead that its partition's watermark passes the windows of all other payments.
  [[nodiscard]] Payment closing(std::int32_t partition) const;

 private:
  std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(random_() % limit); }

  std::mt19937_64 random_;
  std::int64_t count_ = 0;
};

}  // namespace chaos
