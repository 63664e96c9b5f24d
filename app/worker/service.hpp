#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <millrace/app/worker/store_readers.hpp>
#include <millrace/app/worker/worker_state.hpp>
#include <millrace/core/logger.hpp>
#include <millrace/core/oauth_token.hpp>
#include <millrace/dsl/topology.hpp>

namespace millrace {

/// Its callbacks are called one at a time, on a thread of the service's own. They may query it and stop it, but not
/// destroy it. What they throw is logged.
struct ServiceOptions {
  /// Those of `run`: `{"--brokers", "kafka:9092", "--app-id", "totals"}`. `MILLRACE_*` variables apply too.
  std::vector<std::string> flags;
  /// Hears of each state after `starting`. The last is `stopped` or `failed`.
  std::function<void(WorkerState)> on_state;
  /// Hears why the worker is about to be `failed`, and of a call that has outlasted `--callback-timeout`. Without it,
  /// both are logged.
  std::function<void(const Error&)> on_error;
  /// As a `Program`'s.
  std::function<OAuthToken()> oauth_token;
};

/// What `run` does, on threads of its own within your program. It handles no signal and never ends the process. Safe
/// from any thread.
class Service {
 public:
  /// Starts the worker, and does not wait for its tasks. Throws `Error` if a flag or the topology is wrong, or the
  /// state directory or the HTTP address is taken. The topology may then be destroyed, but not built on.
  Service(const Topology& topology, ServiceOptions options);
  /// Stops it.
  ~Service();

  /// Commits, hands the tasks over, and frees the state directory and the HTTP address. It waits for that, unless
  /// `on_state` or `on_error` has called it; an operator or a logger must not. To start again, make another.
  void stop();

  [[nodiscard]] WorkerState state() const;

  /// Returns false if the time runs out first, or the worker ends.
  bool wait_until_running(Duration timeout) const;

  /// `HOST:PORT`, with the port that it was given for 0. Empty without `--http`.
  [[nodiscard]] const std::string& http_address() const;

  /// Both throw `Error` unless the topology has such a store, with these types.
  template <class V, class K = std::string>
  [[nodiscard]] RowReader<K, V> store(const std::string& name) const {
    return RowReader<K, V>({queries(), name, typeid(std::pair<K, V>)});
  }
  template <class R, class K = std::string>
  [[nodiscard]] WindowReader<K, R> windows(const std::string& name) const {
    return WindowReader<K, R>({queries(), name, typeid(WindowResult<K, R>)});
  }

 private:
  class Runner;

  [[nodiscard]] detail::Queries& queries() const;

  std::unique_ptr<Runner> runner_;
};

}  // namespace millrace
