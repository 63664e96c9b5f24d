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

/// `on_state` and `on_error` are called one at a time, on a thread that the service owns. They may query the service
/// and stop it, but must not destroy it. An exception that they throw is logged.
struct ServiceOptions {
  /// The flags of the `run` command, such as `{"--brokers", "kafka:9092", "--app-id", "totals"}`. The `MILLRACE_*`
  /// variables apply too.
  std::vector<std::string> flags;
  /// Is called with each state that follows `starting`. The last state is `stopped` or `failed`.
  std::function<void(WorkerState)> on_state;
  /// Is called with the error just before the state becomes `failed`, and when a call exceeds `--callback-timeout`. If
  /// this function is empty, both are logged.
  std::function<void(const Error&)> on_error;
  /// See `Program::oauth_token`.
  std::function<OAuthToken()> oauth_token;
};

/// A program that has its own `main`, such as a server, cannot hand the process over to `millrace::main`. A service
/// runs the same worker as the `run` command, on background threads, and lets the program query the stores. It handles
/// no signals and never ends the process. All members are safe to call from any thread.
class Service {
 public:
  /// Starts the worker, and returns without waiting for its tasks. Throws `Error` if a flag or the topology is wrong,
  /// or if the state directory or the HTTP address is in use. Afterwards the topology may be destroyed, but nothing may
  /// be added to it.
  Service(const Topology& topology, ServiceOptions options);
  /// Calls `stop`.
  ~Service();

  /// Commits, hands the tasks over to other workers, and releases the state directory and the HTTP address. The call
  /// waits until all of that is done, unless it comes from `on_state` or `on_error`. Never call it from an operator or
  /// a logger. A stopped service cannot be restarted; construct a new one.
  void stop();

  [[nodiscard]] WorkerState state() const;

  /// Waits until the state is `running`. Returns false if the timeout expires or the worker ends first.
  bool wait_until_running(Duration timeout) const;

  /// The server's address as `HOST:PORT`. If `--http` asked for port 0, this has the port that the system chose. Empty
  /// without `--http`.
  [[nodiscard]] const std::string& http_address() const;

  /// `store` and `windows` return a reader of one store. They throw `Error` unless the topology has a store with this
  /// name and these types.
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
