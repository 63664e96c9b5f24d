#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <millrace/codec/reflect/descriptor.hpp>
#include <millrace/codec/text/text_rules.hpp>

/// How Kafka Connect and Debezium encode dates, times and decimals, in JSON and in Avro alike.
namespace millrace::detail {

inline constexpr std::string_view connect_decimal = "org.apache.kafka.connect.data.Decimal";

/// What a whole number counts.
struct TimeUnit {
  /// One tick is this fraction of a second.
  std::int64_t numerator = 1;
  std::int64_t denominator = 1000;
  /// False for a duration or a time of day.
  bool is_since_epoch = true;
};

/// The unit of a logical type such as `io.debezium.time.MicroTimestamp`. Nothing if the name is of no such type.
[[nodiscard]] std::optional<TimeUnit> unit_of_logical_type(std::string_view name);

/// The unit of a time or a duration.
[[nodiscard]] TimeUnit unit_of_member(const Type& type);

/// The count in another unit, rounded down.
[[nodiscard]] Int128 converted_ticks(std::int64_t ticks, TimeUnit from, TimeUnit to);

/// Whether a count since the epoch is likely to be in this unit. A count in a coarser unit would land in the first
/// weeks of 1970, and one in a finer unit thousands of years ahead.
[[nodiscard]] bool is_likely_time(std::int64_t ticks, TimeUnit unit);

/// Whether `--time-format` says what a plain number counts, so that nothing need be guessed.
[[nodiscard]] bool states_epoch_unit(const TextRules& rules);

/// A decimal's digits, from its bytes: two's complement, the highest first. Throws `BadRecord`.
[[nodiscard]] Int128 digits_in(std::string_view bytes);

}  // namespace millrace::detail
