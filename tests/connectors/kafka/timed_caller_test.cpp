#include <memory>

#include <catch2/catch_test_macros.hpp>

#include <millrace/connectors/kafka/client/timed_caller.hpp>

TEST_CASE("A call that hangs is given up, and keeps what it owns until it returns") {
  millrace::detail::kafka::TimedCaller caller;
  const auto thread_of_call = [&] {
    return caller.call(std::chrono::minutes(1), [] { return std::this_thread::get_id(); }).value();
  };
  const std::thread::id first = thread_of_call();
  CHECK(thread_of_call() == first);

  std::promise<void> release;
  std::promise<int> seen;
  std::future<int> late = seen.get_future();
  const auto answer = caller.call(
      std::chrono::milliseconds(10),
      [released = release.get_future(), seen = std::move(seen), owned = std::make_unique<int>(8)]() mutable {
        released.wait();
        seen.set_value(*owned);
        return true;
      });
  CHECK_FALSE(answer);
  CHECK(thread_of_call() != first);
  release.set_value();
  CHECK(late.get() == 8);
}
