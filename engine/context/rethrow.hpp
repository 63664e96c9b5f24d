#pragma once

#include <optional>
#include <string_view>

#include <millrace/core/error.hpp>
#include <millrace/core/record_info.hpp>
#include <millrace/engine/io/topics.hpp>

namespace millrace::detail {

/// A record has stopped the run, and skipping that record would let the run go on.
class RecordFailed : public Error {
 public:
  RecordFailed(const std::string& message, RecordPlace at) : Error(message), place(std::move(at)) {}
  RecordPlace place;
};

/// For messages. These say where a record is, and add its correlation id if it has one.
[[nodiscard]] std::string with_correlation(std::string where, std::string_view correlation_id);
[[nodiscard]] inline std::string name_record(const RecordInfo& info) {
  return with_correlation(to_string(info.origin), info.correlation_id);
}

/// Returns the message for an exception for which `is_system_fault` is true. It says what has happened and how to go
/// on.
[[nodiscard]] std::string describe_system_fault(const std::exception& error);

/// Call it from a `catch` block. It rethrows the exception as an `Error` whose message starts with `subject`, or as a
/// `RecordFailed` if `place` is given. A `SystemFault` concerns no record or store, and is rethrown unchanged. Any
/// other fault of the system (core/system_fault.hpp) becomes a `SystemFault`.
[[noreturn]] void rethrow_about(std::string_view subject, const std::optional<RecordPlace>& place = std::nullopt);

/// Like `rethrow_about`, but always throws a `SystemFault`. Use it where the current record is not the cause.
[[noreturn]] void rethrow_as_fault(std::string_view subject);

}  // namespace millrace::detail
