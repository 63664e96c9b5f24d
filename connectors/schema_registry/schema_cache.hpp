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

/// Holds the `Reading` for each schema id. A missing one is fetched on the cache's own thread, with retries for as long
/// as the registry is away, so that a task need not wait. Safe from any thread.
class SchemaCache {
 public:
  /// `fetch` returns the reading for an id. It throws what a `Registry` throws, or `BadRecord` if records with that id
  /// cannot be read.
  explicit SchemaCache(std::function<Reading(const std::string& id)> fetch);

  /// Returns null if the reading has not arrived within `timeout`. The pointer is valid until this thread next calls
  /// `find` on any cache. Throws `SystemFault` if the registry has refused the request.
  [[nodiscard]] const Reading* find(std::string_view id, Duration timeout);

  /// Adds the reading for a schema that is in no registry. The entry is never evicted.
  void put(const std::string& id, Reading reading);

 private:
  using Steady = std::chrono::steady_clock;

  struct Entry {
    /// Null while the schema is being fetched.
    std::shared_ptr<const Reading> reading;
    /// A failure is cached only until this time, because an unknown id may be registered later.
    Steady::time_point expires_at = Steady::time_point::max();
    bool is_local = false;
    /// The error message, if the registry has refused the request.
    std::string refusal;
  };

  std::shared_ptr<const Reading> look_up(std::string_view id, Duration timeout, bool& is_permanent);
  void fetch_loop(const std::stop_token& stop);

  /// Identifies this cache in each thread's list of recent readings.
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
