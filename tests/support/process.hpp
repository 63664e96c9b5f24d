#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include <sys/types.h>

#include <millrace/core/temporary_directory.hpp>

using Lines = std::vector<std::string>;

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view text);
Lines split_lines(const std::string& text);
Lines sorted(Lines lines);

/// Polls `condition`, and returns whether it became true before the timeout.
bool eventually(const std::function<bool()>& condition, std::chrono::seconds timeout = std::chrono::minutes(1));

/// Returns the path of one of the project's programs. An absolute path is returned unchanged.
std::filesystem::path program_path(const std::string& name);

/// A running program of the project. The destructor kills the process if it still runs.
class Process {
 public:
  /// The first word is a program's name, or an absolute path. `input` is its standard input. `environment` adds
  /// `NAME=VALUE` variables.
  explicit Process(const Lines& words, std::string_view input = "", const Lines& environment = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// Waits for the process to end. Returns its exit status, or minus the number of the signal that killed it.
  int wait();
  int stop(int signal);
  [[nodiscard]] pid_t pid() const { return pid_; }
  /// Sends the signal without waiting.
  void signal(int signal) const;
  /// A process that SIGSTOP has frozen still counts as running.
  [[nodiscard]] bool running() const;

  [[nodiscard]] std::string out() const { return read_file(streams_.path() / "out"); }
  [[nodiscard]] std::string err() const { return read_file(streams_.path() / "err"); }

  /// Waits up to a minute for this text on standard error, and returns whether it appeared.
  [[nodiscard]] bool says(const std::string& text) const;

 private:
  millrace::detail::TemporaryDirectory streams_;
  pid_t pid_ = 0;
  int status_ = 0;
};

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

/// Runs a program to its end.
Outcome run(const Lines& words, std::string_view input = "", const Lines& environment = {});

Lines operator+(Lines left, const Lines& right);
