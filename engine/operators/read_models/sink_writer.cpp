#include <millrace/engine/operators/read_models/sink_writer.hpp>

#include <thread>

#include <fmt/format.h>

#include <millrace/core/log.hpp>

namespace millrace::detail {
namespace {

constexpr Duration retry_pause_step{100};
constexpr Duration longest_retry_pause{2000};

}  // namespace

void SinkWriter::submit(const std::shared_ptr<WriteBatch>& batch) {
  executor_->submit([writer = weak_from_this(), queued = std::weak_ptr(batch)](const CallExecutor::Permit& /*permit*/) {
    if (const std::shared_ptr<SinkWriter> self = writer.lock()) self->write_until_done(queued);
  });
}

void SinkWriter::write_until_done(const std::weak_ptr<WriteBatch>& queued) {
  while (const std::shared_ptr<WriteBatch> batch = queued.lock()) {
    attempt(*batch);
    if (batch->done) return;
    std::this_thread::sleep_for(std::min<Duration>(failures_ * retry_pause_step, longest_retry_pause));
  }
}

void SinkWriter::attempt(WriteBatch& batch) {
  try {
    with_destination([&](Destination& destination) { destination.write(batch.changes); });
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
