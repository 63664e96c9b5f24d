#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include <millrace/core/time.hpp>

namespace millrace {

/// Stops a run. Its message says what happened, where, and what to do. Committed work is kept.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The topology or a setting is wrong. Nothing has been read.
class SetupError : public Error {
 public:
  using Error::Error;
};

/// Thrown while decoding: this one record is unreadable. The source adds where the record is, and then does as
/// `--on-bad-record` says.
class BadRecord : public Error {
 public:
  explicit BadRecord(const std::string& cause) : Error(cause), cause_(cause) {}

  /// `field` is a path such as `data.items[2].price_cents`.
  BadRecord(std::string field, std::string cause)
      : Error("field '" + field + "': " + cause), field_(std::move(field)), cause_(std::move(cause)) {}

  /// Empty when the fault is not in one field.
  [[nodiscard]] const std::string& field() const { return field_; }
  [[nodiscard]] const std::string& cause() const { return cause_; }

 private:
  std::string field_;
  std::string cause_;
};

/// What a record that cannot be read does, as `--on-bad-record` says.
enum class OnBadRecord { stop, skip, dead_letter };

/// A query cannot be answered for now, as while its key's task moves to another worker; or a `Feed`'s registry is away.
/// Try again in a moment.
class Unavailable : public Error {
 public:
  using Error::Error;
};

namespace detail {

/// A fault of a disk or of the cluster. No record is to blame for it, whichever one was at hand.
class SystemFault : public Error {
 public:
  using Error::Error;
};

/// A fault of a CSV file's header. Every row has it, so skipping them would skip the file.
class BadHeader : public BadRecord {
 public:
  using BadRecord::BadRecord;
};

/// An event type or an enum's name that this program does not know, as a newer producer may write.
class UnknownKind : public BadRecord {
 public:
  using BadRecord::BadRecord;
  /// The event's, if its envelope could be read.
  std::optional<Time> time;
};

/// Records larger than this, or nested deeper, are bad records.
inline constexpr std::size_t max_record_bytes = std::size_t{16} << 20;
inline constexpr int max_nesting = 128;

}  // namespace detail
}  // namespace millrace
