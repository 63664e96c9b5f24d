#include <millrace/core/origin.hpp>

#include <fmt/format.h>

namespace millrace {

std::string to_string(const Origin& origin) {
  return fmt::format("topic {}, partition {}, offset {}", origin.topic, origin.partition, origin.offset);
}

}  // namespace millrace
