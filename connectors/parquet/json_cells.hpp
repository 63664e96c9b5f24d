#pragma once

#include <cstdint>
#include <string>

#include <arrow/type_fwd.h>

#include <millrace/codec/reflect/descriptor.hpp>

namespace millrace::detail::columnar {

/// What a value will be read into, as far as that is known. Decimals, durations, bytes and JSON texts are spelt to suit
/// it.
struct Target {
  const Type* type = nullptr;
  /// From the member's `decimal` rule.
  int scale = 0;
};

/// Appends a value of any array as JSON. Throws `BadRecord` for text that is not UTF-8, or a time beyond the limit.
void append_cell(const arrow::Array& array, std::int64_t row, Target target, std::string& out);

[[nodiscard]] std::int64_t ticks_per_second(arrow::TimeUnit::type unit);

}  // namespace millrace::detail::columnar
