#include <millrace/dsl/source.hpp>

#include <fmt/format.h>

namespace millrace::detail {

void rethrow_as_bad(std::string_view part) {
  try {
    throw;
  } catch (const std::exception& error) {
    throw BadRecord(fmt::format("{} cannot be read: {}", part, error.what()));
  }
}

}  // namespace millrace::detail
