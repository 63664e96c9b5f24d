#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include <millrace/codec/payload.hpp>
#include <millrace/connectors/schema_registry/registry.hpp>
#include <millrace/core/time.hpp>

namespace millrace::detail {

/// Reads the bodies of records that were written under one schema. Safe from any thread. Throws `BadRecord`.
using Reading = std::function<void(std::string_view body, const Payload& payload, void* into)>;

/// The reading for each schema id. Those that it lacks are fetched on a thread of its own, for as long as that takes,
/// so that a task need not wait. Safe from any thread.
class SchemaCache {
 public:
  /// Gives the reading for an id. It throws as a `Registry` does, or `BadRecord` if such records cannot be read.
  explicit SchemaCache(std::function<Reading(const std::string& id)> fetch);

  /// Null if it has not come within `patience`. It lasts until this thread next calls any cache. Throws `SystemFault`
  /// if the registry has refused.
  [[nodiscard]] const Reading* find(std::string_view id, Duration timeout);

  /// For a schema that is in no registry. It is kept for good.
  void put(const std::string& id, Reading reading);

 private:
  using Steady = std::chrono::steady_clock;

  struct Entry {
    /// Null while it is being fetched.
    std::shared_ptr<const Reading> reading;
    /// An id that was unknown may have been registered since.
    Steady::time_point expires_at = Steady::time_point::max();
    bool is_local = false;
    /// Why the registry will not give it.
    std::string refusal;
  };

  std::shared_ptr<const Reading> look_up(std::string_view id, Duration timeout, bool& is_permanent);
  void fetch_loop(const std::stop_token& stop);

  /// Tells it from every other cache, for the threads' own shortcuts.
  const std::uint64_t serial_;
  std::function<Reading(const std::string&)> fetch_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<std::string, Entry, std::less<>> entries_;
  std::deque<std::string> wanted_;
  bool away_ = false;
  std::jthread thread_;
};

}  // namespace millrace::detail
