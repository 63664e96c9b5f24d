#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace millrace::detail {

/// Iterates over keys in ascending order. The views that it returns are valid until it moves.
class KeyCursor {
 public:
  virtual ~KeyCursor() = default;
  [[nodiscard]] virtual bool valid() const = 0;
  [[nodiscard]] virtual std::string_view key() const = 0;
  [[nodiscard]] virtual std::string_view value() const = 0;
  virtual void next() = 0;
};

/// A read-only view of a state backend at one moment, so that other threads can read a task's state without blocking
/// its writes. Any thread may use it. Its functions throw `Error` on failure.
///
/// The backend waits for its snapshots before it closes or is cleared, so hold a snapshot only for a bounded piece of
/// work.
class Snapshot {
 public:
  class Cursor : public KeyCursor {
   public:
    /// Moves to the first key at or above `key`, which must not be below the cursor's current key.
    virtual void seek(std::string_view key) = 0;
  };

  virtual ~Snapshot() = default;

  [[nodiscard]] virtual std::optional<std::string> get(std::string_view key) const = 0;
  /// Scans the keys that start with `prefix`, beginning at `from`. The cursor must not outlive the snapshot.
  [[nodiscard]] virtual std::unique_ptr<Cursor> scan(std::string_view prefix, std::string_view from) const = 0;
  /// Estimates the bytes that the keys with this prefix and their values take now, not at the time of the snapshot.
  [[nodiscard]] virtual std::uint64_t bytes(std::string_view prefix) const = 0;
};

}  // namespace millrace::detail
