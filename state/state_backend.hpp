#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <millrace/core/error.hpp>
#include <millrace/state/backend_claims.hpp>
#include <millrace/state/changes.hpp>
#include <millrace/state/snapshot.hpp>

namespace millrace::detail {

/// A state backend has found that its data is corrupt. It can be used again only after `StateBackend::clear`.
class CorruptState : public SystemFault {
 public:
  using SystemFault::SystemFault;
};

/// Returns a key's group, which is the key without the sortable number at its end.
[[nodiscard]] inline std::string_view group_of(std::string_view key) {
  return key.substr(0, key.size() - std::min(key.size(), wire::sortable_size));
}

/// The local copy of one task's committed state: a map from bytes to bytes, in key order. RocksDB implements it, and
/// tests put other implementations in its place. Only one thread may use a backend. Its functions throw `Error` on
/// failure.
class StateBackend {
 public:
  /// A cursor must be destroyed before the next write.
  using Cursor = KeyCursor;

  virtual ~StateBackend() = default;

  [[nodiscard]] virtual std::optional<std::string> get(std::string_view key) = 0;

  /// Scans the keys that start with `prefix`, beginning at `from`.
  [[nodiscard]] virtual std::unique_ptr<Cursor> scan(std::string_view prefix, std::string_view from) = 0;

  /// Scans the keys in the group of `from`, beginning at `from`. This is faster than `scan`. Every key that has the
  /// group as a prefix must belong to that group.
  [[nodiscard]] virtual std::unique_ptr<Cursor> scan_group(std::string_view from) { return scan(group_of(from), from); }

  /// Returns the greatest key that starts with `prefix`.
  [[nodiscard]] virtual std::optional<std::string> last_key(std::string_view prefix) = 0;

  [[nodiscard]] virtual std::shared_ptr<const Snapshot> snapshot() = 0;

  /// Applies the changes atomically. A crash may lose the newest writes, back to the last `flush`.
  virtual void write(const Changes& changes) = 0;
  virtual void flush() = 0;
  /// Like `flush`, but returns only when no crash can lose a write.
  virtual void sync() { flush(); }

  /// Like `write`, for the many changes of a restore. The changes may be buffered, so an error may be thrown only by a
  /// later call.
  virtual void load(const Changes& changes) { write(changes); }

  /// Returns true if the backend has thrown `CorruptState` since it was last cleared.
  [[nodiscard]] virtual bool damaged() const { return false; }

  /// Removes everything.
  virtual void clear() = 0;
};

/// Opens the state backend of each task, by the task's name.
class StateBackends {
 public:
  virtual ~StateBackends() = default;

  /// If several threads share this object, a thread must hold a granted claim on the task before it calls this.
  virtual std::unique_ptr<StateBackend> open(const std::string& task) = 0;
  [[nodiscard]] BackendClaims& claims() { return claims_; }

 private:
  BackendClaims claims_;
};

/// Returns the least key above all keys that start with `prefix`, or an empty string if there is no such key.
[[nodiscard]] inline std::string after_prefix(std::string_view prefix) {
  std::string bound(prefix);
  while (!bound.empty() && bound.back() == '\xff') bound.pop_back();
  if (!bound.empty()) bound.back() = static_cast<char>(static_cast<unsigned char>(bound.back()) + 1);
  return bound;
}

}  // namespace millrace::detail
