#include "shaped_input.hpp"

#include <fmt/chrono.h>

#include "kafka.hpp"
#include "orders.hpp"

namespace compare {

Workload produce_shaped(const std::string& brokers, const std::string& topic, int partition_count, const Job& job,
                        const Shape& shape) {
  Workload workload{job, {"--source", topic}, shape.events};
  workload.topics.insert(workload.topics.end(), {"--window", fmt::format("hopping:{}/{}", shape.window, shape.hop),
                                                 "--max-delay", fmt::to_string(shape.disorder)});
  Writer writer = create_input(brokers, topic, partition_count);
  const Time closed = generate(
      shape,
      [&](const std::string& customer, const std::string& json, Time time) {
        writer.write(customer, json, time.time_since_epoch().count());
      },
      [&](std::string_view key, std::string_view value) { workload.expected.add(key, value); });
  writer.finish();
  std::string closing;
  format_order(0, "nobody", closed, 1, closing);
  for (int partition = 0; shape.final && partition < partition_count; ++partition) {
    std::string key = "nobody";
    for (int suffix = 0; rd_kafka_msg_partitioner_murmur2(nullptr, key.data(), key.size(), partition_count, nullptr,
                                                          nullptr) != partition;
         ++suffix)
      key = fmt::format("nobody-{}", suffix);
    writer.write(key, closing, closed.time_since_epoch().count(), partition);
  }
  writer.finish();
  return workload;
}

}  // namespace compare
