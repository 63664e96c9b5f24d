#include "join_application.hpp"

#include <algorithm>

#include <fmt/chrono.h>

#include "../compare/totals.hpp"
#include "random_text.hpp"

namespace compare {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::size_t key_bytes = 18;
constexpr Time first_time = std::chrono::sys_days(std::chrono::January / 6 / 2025);
// The left records' times are spread evenly over this duration.
constexpr std::chrono::milliseconds left_span = 10min;

std::int64_t timestamp(std::chrono::milliseconds after_first) {
  return (first_time + after_first).time_since_epoch().count();
}

Writer create_writer(const std::string& brokers, const std::string& topic) {
  create_topic(brokers, topic);
  return {bulk_config(brokers), topic};
}

}  // namespace

JoinApplication::JoinApplication(const Setup& setup, const std::string& name, const std::vector<std::string>& flags,
                                 Shape shape)
    : setup_(setup),
      name_(name),
      shape_(shape),
      left_(create_writer(setup.brokers, name + "-left")),
      right_(create_writer(setup.brokers, name + "-right")),
      awaited_(shape.lefts),
      read_(partitions) {
  create_topic(setup.brokers, name + "-joined");
  results_ = read_topic(setup.brokers, name + "-joined");
  std::vector<std::string> command{setup.programs / "join_yardstick", "run", "--custom-partitioner"};
  command.insert(command.end(),
                 {"--brokers", setup.brokers, "--app-id", name, "--state-dir", setup.directory / name / "state",
                  "--commit-interval", fmt::to_string(setup.commit_interval), "--source", name + "-left", "--right",
                  name + "-right", "--sink", name + "-joined"});
  command.insert(command.end(), flags.begin(), flags.end());
  worker_.emplace(command, setup.directory / name, setup.core);
}

std::string JoinApplication::key_of_left(std::size_t number) const {
  return shape_.one_key ? std::string(shared_key) : random_letters(~number, key_bytes);
}

int JoinApplication::partition_of_left(std::size_t number) const {
  return shape_.one_key ? 0 : static_cast<int>(number % partitions);
}

std::string JoinApplication::value_of_left(std::size_t number) const {
  const auto start = fmt::format("{} {} ", shared_key, number);
  return start + random_letters(number, shape_.value_bytes - start.size());
}

void JoinApplication::write_left(std::size_t number) {
  const auto time = left_span * static_cast<std::int64_t>(number) / std::ssize(awaited_);
  left_.write(key_of_left(number), value_of_left(number), timestamp(time), partition_of_left(number));
  ++records_;
}

void JoinApplication::write_right(std::string_view key, int partition, int digit) {
  right_.write(key, fmt::to_string(digit), timestamp(left_span + 1min), partition);
  ++records_;
}

void JoinApplication::close() {
  for (int partition = 0; partition < partitions; ++partition) {
    left_.write("last left", "", timestamp(24h), partition);
    right_.write("last right", "", timestamp(24h), partition);
  }
}

void JoinApplication::expect(std::size_t left, int digit) {
  awaited_.at(left) |= 1U << digit;
  ++outstanding_;
}

void JoinApplication::await_results() {
  left_.finish();
  right_.finish();
  read_until([&] {
    worker_->require_running();
    return outstanding_ == 0;
  });
}

void JoinApplication::finish() {
  worker_->stop();
  const auto asker =
      make_client(RD_KAFKA_CONSUMER, make_config(setup_.brokers, {{"isolation.level", "read_uncommitted"}}));
  for (int partition = 0; partition < partitions; ++partition) {
    std::int64_t first = 0;
    std::int64_t end = 0;
    require(rd_kafka_query_watermark_offsets(asker.get(), (name_ + "-joined").c_str(), partition, &first, &end, 30'000),
            "find the end of the results");
    read_until([&] { return read_[partition] >= end; });
  }
  std::filesystem::remove_all(setup_.directory / name_ / "state");
}

void JoinApplication::read_until(const std::function<bool()>& done) {
  for (auto last_progress = Clock::now(); !done();) {
    if (Clock::now() - last_progress > 10min) worker_->fail(fmt::format("stalled, with {} results owed", outstanding_));
    for (int wait_ms = 10; const Message message{rd_kafka_consumer_poll(results_.get(), wait_ms)}; wait_ms = 0) {
      read_[message->partition] = message->offset;
      if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) continue;
      require(message->err, "read the results");
      ++read_[message->partition];
      take(key_of(*message), value_of(*message));
      last_progress = Clock::now();
    }
  }
}

void JoinApplication::take(std::string_view key, std::string_view value) {
  const auto refuse = [&](std::string_view fault) {
    throw std::runtime_error(fmt::format("the result {} {}: {}", key, fault, value));
  };
  if (value.size() != shape_.value_bytes + 2) refuse("has the wrong length");
  const std::size_t left = leading_number(value.substr(shared_key.size() + 1));
  const std::size_t digit = leading_number(value.substr(value.size() - 1));
  if (left >= shape_.lefts || digit > 7 || key != key_of_left(left) ||
      value != fmt::format("{} {}", value_of_left(left), digit)) {
    refuse("is not in the model");
  }
  if ((awaited_[left] & (1U << digit)) == 0) refuse("came twice, or was not due");
  awaited_[left] ^= 1U << digit;
  --outstanding_;
  ++records_;
}

}  // namespace compare
