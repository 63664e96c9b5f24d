#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace compare {

struct SqlPlaces {
  std::string brokers;
  /// The prefix of the input topics.
  std::string source;
  std::string sink;
};

/// Writes the script of a query in bench/sql/. Both engines run that same text.
void write_sql_script(std::string_view query, const SqlPlaces& places, const std::filesystem::path& path);

}  // namespace compare
