#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include <millrace/connectors/kafka/admin/admin.hpp>
#include <millrace/core/log.hpp>
#include <millrace/core/thread_progress.hpp>

namespace millrace::detail {

/// Repeats a step of a worker's start for as long as Kafka does not answer. Returns false if `stopping` is set first.
bool retry_until_kafka_answers(const auto& step, const std::atomic<bool>& stopping = false) {
  for (std::uint64_t attempts = 1; !stopping; ++attempts) {
    thread_progress.beat();
    try {
      step();
      return true;
    } catch (const kafka::NoAnswer& error) {
      if (log::worth_repeating(attempts)) log::warning(std::string("the start waits for Kafka: ") + error.what());
    }
  }
  return false;
}

}  // namespace millrace::detail
