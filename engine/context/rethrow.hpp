#pragma once

#include <optional>
#include <string_view>

#include <millrace/core/error.hpp>
#include <millrace/core/record_info.hpp>
#include <millrace/engine/io/topics.hpp>

namespace millrace::detail {

/// One record has stopped the run, and skipping it would let the run go on.
class RecordFailed : public Error {
 public:
  RecordFailed(const std::string& message, RecordPlace at) : Error(message), place(std::move(at)) {}
  RecordPlace place;
};

/// For a message: where a record is, with its correlation id if it has one.
[[nodiscard]] std::string with_correlation(std::string where, std::string_view correlation_id);
[[nodiscard]] inline std::string name_record(const RecordInfo& info) {
  return with_correlation(to_string(info.origin), info.correlation_id);
}

/// For a message about an exception for which `is_system_fault` holds: what has happened, and how to go on.
[[nodiscard]] std::string describe_system_fault(const std::exception& error);

/// Call from a `catch` block. Throws what was caught as an `Error` that starts by saying what it is about, and with a
/// `place` as `RecordFailed`. A `SystemFault` is about no record or store, and passes unchanged. Any other fault of the
/// system (core/system_fault.hpp) becomes a `SystemFault`.
[[noreturn]] void rethrow_about(std::string_view subject, const std::optional<RecordPlace>& place = std::nullopt);

/// The same as a `SystemFault`, where the record at hand is not to blame.
[[noreturn]] void rethrow_as_fault(std::string_view subject);

}  // namespace millrace::detail
