#include <millrace/engine/operators/read_models/sink_writer.hpp>

#include <thread>

#include <fmt/format.h>

#include <millrace/core/log.hpp>
#include <millrace/engine/operators/async/outgoing.hpp>

namespace millrace::detail {
namespace {

constexpr Duration courier_pause_step{100};
constexpr Duration longest_courier_pause{2000};

}  // namespace

// The thread is detached, since one whose write never returns could not be joined.
void Courier::submit(const std::shared_ptr<Delivery>& delivery) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back(delivery);
  if (std::exchange(serving_, true)) return;
  ++outgoing_threads;
  std::thread([self = shared_from_this()]() mutable {
    std::exchange(self, nullptr)->serve();
    --outgoing_threads;
  }).detach();
}

void Courier::serve() {
  std::unique_lock lock(mutex_);
  while (!waiting_.empty()) {
    const std::shared_ptr<Delivery> delivery = waiting_.front().lock();
    if (!delivery || delivery->done) {
      waiting_.pop_front();
      continue;
    }
    lock.unlock();
    attempt(*delivery);
    if (!delivery->done)
      std::this_thread::sleep_for(std::min<Duration>(failures_ * courier_pause_step, longest_courier_pause));
    lock.lock();
  }
  serving_ = false;
}

void Courier::attempt(Delivery& delivery) {
  try {
    destination_->write(delivery.changes);
    if (std::exchange(failures_, 0) > 0) log::warning(fmt::format("read model '{}' is written again", name_));
  } catch (const PermanentFailure& failure) {
    delivery.refusal = failure.what();
  } catch (const std::exception& failure) {
    if (log::worth_repeating(++failures_))
      log::warning(fmt::format("read model '{}' falls behind: {}", name_, failure.what()));
    return;
  } catch (...) {
    delivery.refusal = "it threw something other than a std::exception";
  }
  delivery.done = true;
  if (delivery.wake) delivery.wake();
}

}  // namespace millrace::detail
