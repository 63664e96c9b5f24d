#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <millrace/codec/reflect/descriptor.hpp>
#include <millrace/codec/text/text_rules.hpp>

/// How Kafka Connect and Debezium encode dates, times and decimals, in JSON and in Avro alike.
namespace millrace::detail {

inline constexpr std::string_view connect_decimal = "org.apache.kafka.connect.data.Decimal";

/// The unit in which a whole number counts time.
struct TimeUnit {
  /// One tick is this fraction of a second.
  std::int64_t numerator = 1;
  std::int64_t denominator = 1000;
  /// False for a duration or a time of day.
  bool is_since_epoch = true;
};

/// Returns the unit of a logical type such as `io.debezium.time.MicroTimestamp`, or nothing if the name is not a type
/// of time.
[[nodiscard]] std::optional<TimeUnit> unit_of_logical_type(std::string_view name);

/// Returns the unit of a C++ time or duration.
[[nodiscard]] TimeUnit unit_of_member(const Type& type);

/// Converts a count to another unit, rounding down.
[[nodiscard]] Int128 converted_ticks(std::int64_t ticks, TimeUnit from, TimeUnit to);

/// Returns true if a count since the epoch is likely to be in this unit. A count in a coarser unit would land in the
/// first weeks of 1970, and a count in a finer unit would land thousands of years ahead.
[[nodiscard]] bool is_likely_time(std::int64_t ticks, TimeUnit unit);

/// Returns true if `--time-format` gives the unit of a plain number, so that there is no need to guess.
[[nodiscard]] bool states_epoch_unit(const TextRules& rules);

/// Returns a decimal's digits from its bytes, which are big-endian two's complement. Throws `BadRecord` if they need
/// more than 128 bits.
[[nodiscard]] Int128 digits_in(std::string_view bytes);

}  // namespace millrace::detail
