#pragma once

#include <span>
#include <string>

#include <millrace/connectors/kafka/admin/admin.hpp>
#include <millrace/engine/io/topics.hpp>

// The broker's own refusal of a large record would come later, when it is no longer known which was the cause.
namespace millrace::detail::kafka {

/// The topic's `max.message.bytes`. Without the right to see its settings, the broker's default is the best guess.
[[nodiscard]] std::size_t largest_batch(Admin& admin, const std::string& topic);

/// Sets a producer's defaults, given the `largest_batch` of each topic that it writes. Any record that its topic takes
/// then fits the producer, and any batch fits every topic.
void fit_producer(Properties& send_queue, std::span<const std::size_t> topic_limits);

/// Throws `Error` unless the record fits both its topic and its producer.
void check_size(const OutRecord& record, const std::string& topic, std::size_t topic_limit, std::size_t producer_limit);

}  // namespace millrace::detail::kafka
