#include <millrace/engine/operators/read_models/sink_writer.hpp>

#include <thread>

#include <fmt/format.h>

#include <millrace/core/log.hpp>
#include <millrace/engine/operators/async/background_threads.hpp>

namespace millrace::detail {
namespace {

constexpr Duration retry_pause_step{100};
constexpr Duration longest_retry_pause{2000};

}  // namespace

// The thread is detached, since one whose write never returns could not be joined.
void SinkWriter::submit(const std::shared_ptr<WriteBatch>& batch) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back(batch);
  if (std::exchange(serving_, true)) return;
  ++outgoing_threads;
  std::thread([self = shared_from_this()]() mutable {
    std::exchange(self, nullptr)->serve();
    --outgoing_threads;
  }).detach();
}

void SinkWriter::serve() {
  std::unique_lock lock(mutex_);
  while (!waiting_.empty()) {
    const std::shared_ptr<WriteBatch> batch = waiting_.front().lock();
    if (!batch || batch->done) {
      waiting_.pop_front();
      continue;
    }
    lock.unlock();
    attempt(*batch);
    if (!batch->done)
      std::this_thread::sleep_for(std::min<Duration>(failures_ * retry_pause_step, longest_retry_pause));
    lock.lock();
  }
  serving_ = false;
}

void SinkWriter::attempt(WriteBatch& batch) {
  try {
    destination_->write(batch.changes);
    if (std::exchange(failures_, 0) > 0) log::warning(fmt::format("read model '{}' is written again", name_));
  } catch (const PermanentFailure& failure) {
    batch.permanent_error = failure.what();
  } catch (const std::exception& failure) {
    if (log::worth_repeating(++failures_))
      log::warning(fmt::format("read model '{}' falls behind: {}", name_, failure.what()));
    return;
  } catch (...) {
    batch.permanent_error = "it threw something other than a std::exception";
  }
  batch.done = true;
  if (batch.wake) batch.wake();
}

}  // namespace millrace::detail
