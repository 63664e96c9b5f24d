#include <memory>

#include <catch2/catch_test_macros.hpp>

#include <millrace/connectors/kafka/client/call_with_timeout.hpp>

using millrace::detail::kafka::call_with_timeout;

TEST_CASE("A call that hangs is given up, and keeps what it owns until it returns") {
  CHECK(call_with_timeout(std::chrono::minutes(1), [] { return 7; }) == 7);

  std::promise<void> release;
  std::promise<int> seen;
  std::future<int> late = seen.get_future();
  const auto answer = call_with_timeout(
      std::chrono::milliseconds(10),
      [released = release.get_future(), seen = std::move(seen), owned = std::make_unique<int>(8)]() mutable {
        released.wait();
        seen.set_value(*owned);
        return true;
      });
  CHECK_FALSE(answer);
  release.set_value();
  CHECK(late.get() == 8);
}
