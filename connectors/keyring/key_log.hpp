#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <millrace/core/time.hpp>

namespace millrace::detail::keyring {

/// Where wrapped keys are kept: a sequence of records that several processes read and append to. The last record of an
/// id counts. One thread uses a log at a time.
///
/// The members throw `TransactionLost` if the same call may succeed later, so that a worker goes back to its last
/// commit and tries again. They throw `SystemFault` for everything else.
class KeyLog {
 public:
  /// `stored` is empty for a tombstone.
  using Visit = std::function<void(std::string_view id, std::optional<std::string_view> stored)>;

  virtual ~KeyLog() = default;

  /// Says what the log is, for messages: `topic 'millrace-keys'`.
  [[nodiscard]] virtual std::string name() const = 0;

  /// Visits the records that have not been visited yet, up to at least the last one that was durable before this call.
  virtual void read_new(const Visit& visit) = 0;

  /// Returns once the record is durable.
  virtual void append(std::string_view id, std::string_view stored) = 0;

  /// How long after the last `append` the call of `purge` must come.
  [[nodiscard]] virtual Duration purge_delay() const { return Duration::zero(); }

  /// Sees to it that the records which later ones have replaced are removed. It may append the given record, which
  /// means nothing. Returns a sentence that says when the old records are gone.
  virtual std::string purge(std::string_view filler_id, std::string_view filler) = 0;
};

}  // namespace millrace::detail::keyring
