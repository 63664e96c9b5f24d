#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace millrace::detail {

/// Walks keys upward. Its views last until it moves.
class KeyCursor {
 public:
  virtual ~KeyCursor() = default;
  [[nodiscard]] virtual bool valid() const = 0;
  [[nodiscard]] virtual std::string_view key() const = 0;
  [[nodiscard]] virtual std::string_view value() const = 0;
  virtual void next() = 0;
};

/// A disk as it was at one moment. Safe from any thread, and no write waits for it. Throws `Error` on any fault.
///
/// The disk does wait for it before it closes or is cleared, so hold one only for a bounded piece of work.
class Snapshot {
 public:
  class Cursor : public KeyCursor {
   public:
    /// To the first key at or above this one, which must not be below the cursor's own.
    virtual void seek(std::string_view key) = 0;
  };

  virtual ~Snapshot() = default;

  [[nodiscard]] virtual std::optional<std::string> get(std::string_view key) const = 0;
  /// The keys that start with `prefix`, from `from` on. The cursor must not outlive the snapshot.
  [[nodiscard]] virtual std::unique_ptr<Cursor> scan(std::string_view prefix, std::string_view from) const = 0;
  /// An estimate of the room that such keys take at present, with their values.
  [[nodiscard]] virtual std::uint64_t bytes(std::string_view prefix) const = 0;
};

}  // namespace millrace::detail
