#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include <millrace/core/time.hpp>

namespace millrace {

/// The base class of millrace's exceptions. An error that is not handled stops the run, and committed work is kept. The
/// message says what happened, where, and what to do.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The topology or a setting is wrong. This is thrown before any record has been read.
class SetupError : public Error {
 public:
  using Error::Error;
};

/// One record cannot be decoded. The source adds the record's topic, partition and offset to the message, and then does
/// what `--on-bad-record` says.
class BadRecord : public Error {
 public:
  explicit BadRecord(const std::string& cause) : Error(cause), cause_(cause) {}

  /// `field` is a path such as `data.items[2].price_cents`.
  BadRecord(std::string field, std::string cause)
      : Error("field '" + field + "': " + cause), field_(std::move(field)), cause_(std::move(cause)) {}

  /// Returns the path of the field that could not be read, or an empty string if the error is not in one field.
  [[nodiscard]] const std::string& field() const { return field_; }
  [[nodiscard]] const std::string& cause() const { return cause_; }

 private:
  std::string field_;
  std::string cause_;
};

/// What to do with a record that cannot be read. These are the choices of `--on-bad-record`.
enum class OnBadRecord { stop, skip, dead_letter };

/// A request cannot be served for now, and should be tried again in a moment. A query throws this while the task that
/// owns its key moves to another worker. A `Feed` throws it while its Schema Registry cannot be reached.
class Unavailable : public Error {
 public:
  using Error::Error;
};

namespace detail {

/// A disk or the cluster has failed. The record that was being processed is not the cause, so it must not be skipped or
/// sent to a dead-letter topic.
class SystemFault : public Error {
 public:
  using Error::Error;
};

/// The header of a CSV file is wrong. Every row fails for the same reason, so skipping bad rows would skip the whole
/// file.
class BadHeader : public BadRecord {
 public:
  using BadRecord::BadRecord;
};

/// A record has an event type or an enum name that this program does not know, perhaps from a newer producer.
class UnknownKind : public BadRecord {
 public:
  using BadRecord::BadRecord;
  /// The time of the event, if its envelope could be read.
  std::optional<Time> time;
};

/// A record that is larger or more deeply nested than these limits is a bad record.
inline constexpr std::size_t max_record_bytes = std::size_t{16} << 20;
inline constexpr int max_nesting = 128;

}  // namespace detail
}  // namespace millrace
