#include <millrace/connectors/kafka/produce/record_size.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/connectors/kafka/admin/topic_config.hpp>

namespace millrace::detail::kafka {
namespace {

// The bytes that a batch adds to a single record, and the bytes that a header adds to its name and value.
constexpr std::size_t batch_overhead = 100;
constexpr std::size_t header_overhead = 10;

}  // namespace

std::size_t largest_batch(Admin& admin, const std::string& topic) {
  return limit_in(admin.config_if_allowed(topic), "max.message.bytes").value_or(1'048'588);
}

void fit_producer(Properties& send_queue, std::span<const std::size_t> topic_limits) {
  std::size_t least = 1'000'000;
  std::size_t most = 1'000'000;
  for (const std::size_t limit : topic_limits) {
    least = std::min(least, limit);
    most = std::max(most, std::min(limit, 2 * max_record_bytes));
  }
  send_queue["batch.size"] = std::to_string(least);
  send_queue["message.max.bytes"] = std::to_string(most);
  const auto queue = send_queue.find("queue.buffering.max.kbytes");
  if (queue != send_queue.end()) queue->second = std::to_string(std::max(std::stoul(queue->second), most / 1024 + 1));
}

std::size_t largest_key_and_value(std::size_t topic_limit, std::size_t producer_limit) {
  return std::max(std::min(topic_limit, producer_limit), batch_overhead) - batch_overhead;
}

void check_size(const OutRecord& record, const std::string& topic, std::size_t topic_limit,
                std::size_t producer_limit) {
  std::size_t size = batch_overhead + record.key.value_or("").size() + record.value.value_or("").size();
  for (const Header& header : record.headers)
    size += header_overhead + header.name.size() + header.value.value_or("").size();
  if (size <= std::min(topic_limit, producer_limit)) return;
  const std::string with_key = record.key ? " with key " + excerpt(*record.key) : "";
  if (size > topic_limit) {
    throw Error(
        fmt::format("cannot write {} bytes{} to topic '{}', whose max.message.bytes is {}; raise that, or write less",
                    size, with_key, topic, topic_limit));
  }
  throw Error(fmt::format(
      "cannot write {} bytes{} to topic '{}', as the producer takes {}; raise -X message.max.bytes, or write less",
      size, with_key, topic, producer_limit));
}

}  // namespace millrace::detail::kafka
