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

/// Pins this process and the broker to the first available core. Returns the last available core, for the engine under
/// test.
int reserve_core(pid_t broker);

/// A child process that can be measured while it runs. The child is killed when this object is destroyed or the parent
/// process dies.
class Process {
 public:
  /// Starts the command, pinned to `core` if one is given. Its output goes to the files `stdout` and `stderr` in
  /// `directory`.
  Process(std::vector<std::string> command, std::filesystem::path directory, std::optional<int> core);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// Returns the user and system time of all threads so far. The time of a JVM's compiler threads is left out.
  [[nodiscard]] std::chrono::nanoseconds cpu_time() const;

  /// Returns the peak resident memory.
  [[nodiscard]] std::int64_t peak_bytes() const;

  [[nodiscard]] std::int64_t resident_bytes() const;

  /// Returns the number of open file descriptors, including sockets and pipes.
  [[nodiscard]] std::int64_t open_files() const;

  [[nodiscard]] std::int64_t threads() const;

  /// Returns what the process has written to standard error so far.
  [[nodiscard]] std::string log() const;

  /// Waits for the first line of standard output, and returns that line.
  std::string await_line(std::chrono::milliseconds timeout);

  /// Throws if the process has ended.
  void require_running();

  /// Waits for the process to end. Throws unless it exits with status 0.
  void finish();

  /// Sends SIGTERM and waits. Throws unless the process then exits with status 0.
  void stop();

  /// Throws an error that says "the process WHAT" and quotes the end of the log.
  [[noreturn]] void fail(const std::string& what) const;

 private:
  bool ended();
  [[nodiscard]] std::int64_t memory_figure(std::string_view label) const;

  std::filesystem::path directory_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

}  // namespace compare
