#include "chaos/worker.hpp"

#include <csignal>
#include <fstream>
#include <ranges>
#include <stdexcept>

namespace chaos {

Worker::Worker(std::string name, Lines command, std::filesystem::path log)
    : name_(std::move(name)), command_(std::move(command)), log_(std::move(log)) {}

Worker::~Worker() {
  if (process_) save_log("the run ended");
}

void Worker::start(bool upgraded) {
  process_.emplace(command_ + Lines{"--state-dir", state_.path() / "state", "-X", "client.id=" + name_} +
                   (upgraded ? Lines{"--upgraded"} : Lines{}));
}

void Worker::kill() {
  if (process_->stop(SIGKILL) != -SIGKILL) fail("exited by itself");
  save_log("SIGKILL");
}

void Worker::terminate() {
  check();
  process_->signal(SIGTERM);
  if (!eventually([&] { return !process_->running(); })) fail("still runs a minute after SIGTERM");
  const int status = process_->wait();
  const bool had_not_begun = status == -SIGTERM && process_->err().find(" info ") == std::string::npos;
  if (status != 0 && !had_not_begun) fail("ended with status " + std::to_string(status) + " on SIGTERM");
  save_log("SIGTERM");
}

void Worker::delete_state() const { std::filesystem::remove_all(state_.path() / "state"); }

void Worker::check() const {
  if (process_ && !process_->running()) fail("exited by itself, with status " + std::to_string(process_->wait()));
}

std::string Worker::identity() const {
  const std::string before = "is running as worker ";
  if (!process_->says(before)) fail("is not running a minute after its start");
  const std::string log = process_->err();
  const std::size_t start = log.find(before) + before.size();
  return log.substr(start, log.find(':', start) - start);
}

void Worker::fail(const std::string& what) const {
  std::string message = name_ + " " + what + ". Its last lines:";
  const Lines lines = split_lines(process_->err());
  for (const std::string& line : lines | std::views::drop(std::max<std::ptrdiff_t>(std::ssize(lines) - 5, 0))) {
    message += "\n  " + line;
  }
  throw std::runtime_error(message);
}

void Worker::save_log(const char* how) {
  std::ofstream(log_, std::ios::app) << process_->err() << "---- " << how << "\n";
  process_.reset();
}

}  // namespace chaos
