#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "support/process.hpp"

namespace chaos {

/// One worker and its state directory, across all its restarts. The methods throw if the worker misbehaves.
class Worker {
 public:
  /// `name` is also the worker's Kafka client id. Each time the process ends, its log is appended to the file `log`.
  Worker(std::string name, Lines command, std::filesystem::path log);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  void start(bool upgraded);
  void kill();
  /// Sends SIGTERM, and throws unless the worker then exits with success.
  void terminate();
  void signal(int signal) const { process_->signal(signal); }
  void delete_state() const;

  /// Throws if the worker has exited by itself.
  void check() const;

  /// Waits until the worker logs that it is running, and returns the name that it has given itself.
  [[nodiscard]] std::string identity() const;

  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  [[noreturn]] void fail(const std::string& what) const;
  void save_log(const char* how);

  std::string name_;
  Lines command_;
  std::filesystem::path log_;
  millrace::detail::TemporaryDirectory state_;
  /// It is mutable, because `check` collects the status of a process that has ended.
  mutable std::optional<Process> process_;
};

}  // namespace chaos
