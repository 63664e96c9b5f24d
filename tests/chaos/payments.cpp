#include "chaos/payments.hpp"

#include <fmt/chrono.h>

namespace chaos {
namespace {

// The times lie in the past, so that no record's time is capped by its Kafka timestamp.
constexpr std::int64_t first_time = 1'600'000'000'000;
constexpr std::int64_t spacing = 10;
constexpr std::int64_t two_years = 2LL * 365 * 24 * 3600 * 1000;

}  // namespace

std::string format_time(std::int64_t time) {
  return fmt::format("{:%FT%T}Z", std::chrono::sys_time<std::chrono::milliseconds>(std::chrono::milliseconds(time)));
}

std::string to_json(const Payment& payment) {
  return fmt::format(R"({{"id":{},"partition":{},"shop":"{}","card":"{}","cents":{},"at":"{}"}})", payment.id,
                     payment.partition, payment.shop, payment.card, payment.cents, format_time(payment.time));
}

Payment Payments::next() {
  const std::int64_t account = below(3) == 0 ? below(20'000) : below(40);
  const std::int64_t delay = below(20) == 0 ? below(25'000) : below(1200);
  return {.id = count_++,
          .partition = static_cast<std::int32_t>(account % partitions),
          .account = fmt::format("account-{}", account),
          .shop = fmt::format("shop-{}", below(12)),
          .card = fmt::format("card-{}", below(100)),
          .cents = 1 + below(1'000'000),
          .time = now() - delay};
}

std::int64_t Payments::now() const { return first_time + count_ * spacing; }

Payment Payments::closing(std::int32_t partition) const {
  return {count_ + partition, partition, fmt::format("closing-{}", partition), "closing", "closing", 1,
          now() + two_years};
}

}  // namespace chaos
