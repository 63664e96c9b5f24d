#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <millrace/core/time.hpp>

namespace millrace::detail {

/// A row of a topic, of a read model or of a store's retained results, either as it is or as it should be.
struct OutputRow {
  enum class Writer : std::uint8_t { this_application, unknown, another };

  /// The row's key, in the output's own form.
  std::string id;
  /// Two rows are equal if these bytes are.
  std::string content;
  /// The event time of the result.
  Time time = time_before_all;
  Writer writer = Writer::this_application;
  std::int32_t partition = 0;
  /// A read model's version, or the offset in a topic.
  std::int64_t version = 0;
  /// Whatever else the output needs in order to write the row.
  std::string encoded;
};

/// Adds, replaces or deletes a row.
struct RowCorrection {
  std::optional<OutputRow> held;
  std::optional<OutputRow> wanted;
};

}  // namespace millrace::detail
