#include "process.hpp"

#include <algorithm>
#include <csignal>
#include <fstream>
#include <sstream>
#include <system_error>
#include <thread>

#include <fcntl.h>
#include <fmt/chrono.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace compare {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto poll_interval = 5ms;

std::string read_file(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

fs::directory_iterator threads_of(pid_t pid) { return fs::directory_iterator(fmt::format("/proc/{}/task", pid)); }

bool pin(pid_t thread, int core) {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  CPU_SET(core, &cores);
  return sched_setaffinity(thread, sizeof cores, &cores) == 0;
}

bool redirect(int stream, const fs::path& path) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  return file >= 0 && dup2(file, stream) >= 0;
}

[[noreturn]] void throw_errno(const char* what) { throw std::system_error(errno, std::generic_category(), what); }

}  // namespace

int reserve_core(pid_t broker) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) throw_errno("could not list the cores");
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed)) cores.push_back(core);
  }
  if (cores.size() < 2) throw std::runtime_error("measuring takes two cores, and there is one; --check needs only one");

  for (const pid_t process : {getpid(), broker}) {
    for (const auto& thread : threads_of(process)) {
      if (!pin(std::stoi(thread.path().filename()), cores.front()) && errno != ESRCH) {
        throw_errno("could not pin the broker to a core");
      }
    }
  }
  return cores.back();
}

Process::Process(std::vector<std::string> command, fs::path directory, std::optional<int> core)
    : directory_(std::move(directory)) {
  if (access(command.front().c_str(), X_OK) != 0) {
    throw std::runtime_error(fmt::format("there is no program {}; ./run bench builds it", command.front()));
  }
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
  fs::create_directories(directory_);
  const auto output = directory_ / "stdout";
  const auto errors = directory_ / "stderr";

  pid_ = fork();
  if (pid_ < 0) throw_errno("could not start a process");
  if (pid_ == 0) {  // Other threads may have held locks at the fork, so only system calls are safe here.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if ((!core || pin(0, *core)) && redirect(STDOUT_FILENO, output) && redirect(STDERR_FILENO, errors)) {
      execv(arguments.front(), arguments.data());
    }
    _exit(127);
  }
}

Process::~Process() {
  if (ended()) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

std::chrono::nanoseconds Process::cpu_time() const {
  clockid_t clock{};
  timespec used{};
  if (clock_getcpuclockid(pid_, &clock) != 0 || clock_gettime(clock, &used) != 0) fail("has no CPU clock to read");
  auto time = std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
  for (const auto& thread : threads_of(pid_)) {
    if (read_file(thread.path() / "comm").find("CompilerThre") == std::string::npos) continue;
    std::int64_t compiling = 0;
    std::ifstream(thread.path() / "schedstat") >> compiling;
    time -= std::chrono::nanoseconds(compiling);
  }
  return time;
}

std::int64_t Process::peak_bytes() const { return memory_figure("VmHWM:"); }
std::int64_t Process::resident_bytes() const { return memory_figure("VmRSS:"); }
std::string Process::log() const { return read_file(directory_ / "stderr"); }

std::int64_t Process::open_files() const {
  return std::distance(fs::directory_iterator(fmt::format("/proc/{}/fd", pid_)), {});
}

std::int64_t Process::threads() const { return std::distance(threads_of(pid_), {}); }

std::int64_t Process::memory_figure(std::string_view label) const {
  const auto status = read_file(fmt::format("/proc/{}/status", pid_));
  const auto at = status.find(label);
  if (at == std::string::npos) fail("has no memory figures to read");
  return std::stoll(status.substr(at + label.size())) * 1024;
}

std::string Process::await_line(std::chrono::milliseconds timeout) {
  for (const auto deadline = Clock::now() + timeout; Clock::now() < deadline;) {
    require_running();
    const auto output = read_file(directory_ / "stdout");
    if (const auto end = output.find('\n'); end != std::string::npos) return output.substr(0, end);
    std::this_thread::sleep_for(poll_interval);
  }
  fail(fmt::format("printed nothing in {}", std::chrono::floor<std::chrono::seconds>(timeout)));
}

void Process::require_running() {
  if (ended()) fail("ended early");
}

void Process::finish() {
  while (!ended()) std::this_thread::sleep_for(poll_interval);
  if (status_ != 0) fail("failed");
}

void Process::stop() {
  require_running();
  kill(pid_, SIGTERM);
  for (const auto deadline = Clock::now() + 60s; !ended();) {
    if (Clock::now() > deadline) fail("still runs a minute after SIGTERM");
    std::this_thread::sleep_for(poll_interval);
  }
  if (status_ != 0) fail("did not stop cleanly on SIGTERM");
}

bool Process::ended() {
  if (int status = 0; !status_ && waitpid(pid_, &status, WNOHANG) == pid_) status_ = status;
  return status_.has_value();
}

void Process::fail(const std::string& what) const {
  constexpr std::size_t shown = 4000;
  std::string ending;
  if (status_) {
    ending = WIFSIGNALED(*status_) ? fmt::format(" (signal {})", WTERMSIG(*status_))
                                   : fmt::format(" (exit status {})", WEXITSTATUS(*status_));
  }
  const auto text = log();
  throw std::runtime_error(fmt::format("the process {}{}. Its log ends:\n{}", what, ending,
                                       text.substr(text.size() - std::min(text.size(), shown))));
}

}  // namespace compare
