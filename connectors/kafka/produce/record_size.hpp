#pragma once

#include <span>
#include <string>

#include <millrace/connectors/kafka/admin/admin.hpp>
#include <millrace/engine/io/topics.hpp>

// Checks the size of a record before it is produced. The broker's own refusal would come later, when it is no longer
// known which record caused it.
namespace millrace::detail::kafka {

/// Returns the topic's `max.message.bytes`, or Kafka's default if the client may not read the topic's settings.
[[nodiscard]] std::size_t largest_batch(Admin& admin, const std::string& topic);

/// Sets a producer's default size limits, given the `largest_batch` of each topic that it writes. The producer then
/// accepts any record that its topic accepts, and its batches fit every topic.
void fit_producer(Properties& send_queue, std::span<const std::size_t> topic_limits);

/// Returns the most bytes of key and value that `check_size` accepts in a record without headers.
[[nodiscard]] std::size_t largest_key_and_value(std::size_t topic_limit, std::size_t producer_limit);

/// Throws `Error` unless the record fits both its topic and its producer.
void check_size(const OutRecord& record, const std::string& topic, std::size_t topic_limit, std::size_t producer_limit);

}  // namespace millrace::detail::kafka
