#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "support/process.hpp"

namespace chaos {

/// One worker through all its lives, with its state directory. Methods throw if it does not behave.
class Worker {
 public:
  /// `name` is also its Kafka client id. What it logs is added to `log` at the end of each life.
  Worker(std::string name, Lines command, std::filesystem::path log);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  void start(bool upgraded);
  void kill();
  /// SIGTERM, after which it must exit with success.
  void terminate();
  void signal(int signal) const { process_->signal(signal); }
  void delete_state() const;

  /// It must not have exited by itself.
  void check() const;

  /// The name that it has given itself. Waits until its log says that it is running.
  [[nodiscard]] std::string identity() const;

  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  [[noreturn]] void fail(const std::string& what) const;
  void save_log(const char* how);

  std::string name_;
  Lines command_;
  std::filesystem::path log_;
  millrace::detail::TemporaryDirectory state_;
  std::optional<Process> process_;
};

}  // namespace chaos
