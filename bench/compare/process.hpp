#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <sys/types.h>

namespace compare {

/// Moves this process and the broker to the first core that this process may use, and returns the last.
int reserve_core(pid_t broker);

/// A child process that can be measured while it runs. It is killed when this object, or this process, goes.
class Process {
 public:
  /// Its standard output and error go to the files `stdout` and `stderr` in the directory.
  Process(std::vector<std::string> command, std::filesystem::path directory, std::optional<int> core);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// User and system time of all its threads so far, less that of a JVM's compiler threads.
  [[nodiscard]] std::chrono::nanoseconds cpu_time() const;

  /// The most memory that it has had resident.
  [[nodiscard]] std::int64_t peak_bytes() const;

  [[nodiscard]] std::int64_t resident_bytes() const;

  /// Sockets and pipes count too.
  [[nodiscard]] std::int64_t open_files() const;

  [[nodiscard]] std::int64_t threads() const;

  /// Its standard error so far.
  [[nodiscard]] std::string log() const;

  /// Waits for the first line of its standard output.
  std::string await_line(std::chrono::milliseconds timeout);

  /// Throws if it has ended.
  void require_running();

  /// Waits for it to end. Throws unless it exits with status 0.
  void finish();

  /// Sends SIGTERM and waits. Throws unless it then exits with status 0.
  void stop();

  /// Throws "the process WHAT", with the end of its log.
  [[noreturn]] void fail(const std::string& what) const;

 private:
  bool ended();
  [[nodiscard]] std::int64_t memory_figure(std::string_view label) const;

  std::filesystem::path directory_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

}  // namespace compare
