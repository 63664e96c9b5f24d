#include "formats/frozen_global_join.hpp"

#include <fmt/format.h>

namespace mr = millrace;

mr::Topology frozen_global_join(Outside& /*outside*/) {
  mr::Topology topology;
  topology.stream<std::string>("orders")
      .left_join(
          "titles", topology.global_table<std::string>("titles", {.custom_partitioner = "first"}),
          [](const std::string& product) { return product; },
          [](const std::string&, const std::optional<std::string>& title) { return title.value_or("none"); })
      .to("titled");
  return topology;
}

void put_lookups(mr::detail::MemoryLog& log, int from, int to) {
  for (int number = from; number < to; ++number) {
    const std::string product = fmt::format("p{}", number % 7);
    log.append("titles", {.key = product, .value = "title of " + product});
    log.append("orders", {.key = std::to_string(number), .value = product, .partition = number % 2});
  }
}
