#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <millrace/core/error.hpp>
#include <millrace/state/changes.hpp>
#include <millrace/state/disk_claims.hpp>
#include <millrace/state/snapshot.hpp>

namespace millrace::detail {

/// A disk has found its own contents corrupt. It is of use again only after `StateBackend::clear`.
class DiskDamaged : public SystemFault {
 public:
  using SystemFault::SystemFault;
};

/// A key less the sortable number at its end.
[[nodiscard]] inline std::string_view group_of(std::string_view key) {
  return key.substr(0, key.size() - std::min(key.size(), wire::sortable_size));
}

/// One task's committed state: bytes in key order. It belongs to one thread, and throws `Error` on any fault.
class StateBackend {
 public:
  /// It must not outlive a write.
  using Cursor = KeyCursor;

  virtual ~StateBackend() = default;

  [[nodiscard]] virtual std::optional<std::string> get(std::string_view key) = 0;

  /// The keys that start with `prefix`, from `from` on.
  [[nodiscard]] virtual std::unique_ptr<Cursor> scan(std::string_view prefix, std::string_view from) = 0;

  /// The keys of `from`'s group, from it on, which is quicker. All keys that start as the group does must be of it.
  [[nodiscard]] virtual std::unique_ptr<Cursor> scan_group(std::string_view from) { return scan(group_of(from), from); }

  /// The greatest key that starts with `prefix`.
  [[nodiscard]] virtual std::optional<std::string> last_key(std::string_view prefix) = 0;

  [[nodiscard]] virtual std::shared_ptr<const Snapshot> snapshot() = 0;

  /// Applies all of the changes or none. A crash may undo the newest writes, back to the last `flush`.
  virtual void write(const Changes& changes) = 0;
  virtual void flush() = 0;
  /// The same as `flush`, but it returns only once a crash can undo nothing.
  virtual void sync() { flush(); }

  /// The same as `write`, for the many changes of a restore. A fault may show only at a later call.
  virtual void load(const Changes& changes) { write(changes); }

  /// Whether it has thrown `DiskDamaged` since it was last cleared.
  [[nodiscard]] virtual bool damaged() const { return false; }

  /// Removes everything.
  virtual void clear() = 0;
};

/// Opens each task's disk, by the task's name.
class StateBackends {
 public:
  virtual ~StateBackends() = default;

  /// Threads that share this object need a granted claim first.
  virtual std::unique_ptr<StateBackend> open(const std::string& task) = 0;
  [[nodiscard]] DiskClaims& claims() { return claims_; }

 private:
  DiskClaims claims_;
};

/// The least key above all that start with `prefix`; empty if there is none.
[[nodiscard]] inline std::string after_prefix(std::string_view prefix) {
  std::string bound(prefix);
  while (!bound.empty() && bound.back() == '\xff') bound.pop_back();
  if (!bound.empty()) bound.back() = static_cast<char>(static_cast<unsigned char>(bound.back()) + 1);
  return bound;
}

}  // namespace millrace::detail
