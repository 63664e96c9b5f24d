#include "support/process.hpp"

#include <algorithm>
#include <csignal>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <thread>
#include <utility>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace std::chrono_literals;

std::string read_file(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

void write_file(const std::filesystem::path& path, std::string_view text) {
  std::ofstream(path, std::ios::binary) << text;
}

Lines split_lines(const std::string& text) {
  Lines lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

Lines sorted(Lines lines) {
  std::ranges::sort(lines);
  return lines;
}

bool eventually(const std::function<bool()>& condition, std::chrono::seconds timeout) {
  for (const auto deadline = std::chrono::steady_clock::now() + timeout; std::chrono::steady_clock::now() < deadline;) {
    if (condition()) return true;
    std::this_thread::sleep_for(20ms);
  }
  return false;
}

std::filesystem::path program_path(const std::string& name) {
  return std::filesystem::path(MILLRACE_PROGRAMS_DIRECTORY) / name;
}

Process::Process(const Lines& words, std::string_view input, const Lines& environment) {
  write_file(streams_.path() / "in", input);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 0, (streams_.path() / "in").c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, 1, (streams_.path() / "out").c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, 2, (streams_.path() / "err").c_str(), O_WRONLY | O_CREAT, 0600);

  const auto pointers = [](const Lines& texts) {
    std::vector<char*> all;
    for (const std::string& text : texts) all.push_back(const_cast<char*>(text.c_str()));
    all.push_back(nullptr);
    return all;
  };
  Lines variables = environment;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!std::string_view(*variable).starts_with("MILLRACE_")) variables.emplace_back(*variable);
  }
  const std::filesystem::path program = program_path(words.front());
  const int error =
      posix_spawn(&pid_, program.c_str(), &actions, nullptr, pointers(words).data(), pointers(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::runtime_error("cannot start " + program.string());
}

Process::~Process() { stop(SIGKILL); }

int Process::wait() {
  if (pid_ != 0) {
    int status = 0;
    ::waitpid(std::exchange(pid_, 0), &status, 0);
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  }
  return status_;
}

int Process::stop(int signal) {
  this->signal(signal);
  return wait();
}

void Process::signal(int signal) const {
  if (pid_ != 0) ::kill(pid_, signal);
}

bool Process::running() const {
  siginfo_t ended{};
  return pid_ != 0 && ::waitid(P_PID, pid_, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid == 0;
}

bool Process::says(const std::string& text) const {
  return eventually([&] { return err().find(text) != std::string::npos; });
}

Outcome run(const Lines& words, std::string_view input, const Lines& environment) {
  Process process(words, input, environment);
  const int status = process.wait();
  return {status, process.out(), process.err()};
}

Lines operator+(Lines left, const Lines& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}
