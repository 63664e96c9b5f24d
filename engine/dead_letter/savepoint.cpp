#include <millrace/engine/dead_letter/savepoint.hpp>

#include <millrace/engine/context/rethrow.hpp>
#include <millrace/state/task_state.hpp>

namespace millrace::detail {
namespace {

class QueuedRecordFailed : public Error {
 public:
  QueuedRecordFailed(const Error& error, std::string which) : Error(error), id(std::move(which)) {}
  std::string id;
};

std::string id_of(const Savepoint::Queued& queued) { return (queued.store + '\0').append(queued.key); }

}  // namespace

OutputTopic& TaskContext::output(const std::string& topic) const {
  if (savepoint == nullptr) return environment.topics.output(topic);
  try {
    return savepoint->output(environment.topics.output(topic));
  } catch (const SetupError& error) {
    throw SystemFault(error.what());  // The settings are at fault, so the record must not become a dead letter.
  }
}

OutputTopic& TaskContext::buffered(OutputTopic& output) const {
  return savepoint != nullptr ? savepoint->output(output) : output;
}

void Savepoint::attempt(Callback<> work) {
  operators_.save();
  const Counters counters = context_.counters;
  context_.state.set_savepoint();
  output_buffer_.hold();
  try {
    work();
  } catch (const SystemFault&) {
    throw;
  } catch (const Error&) {
    output_buffer_.drop();
    context_.counters = counters;
    operators_.rebuild([&] { context_.state.undo(); });
    throw;
  }
  context_.state.release();
  output_buffer_.send();
}

void Savepoint::deliver(std::size_t count, Callback<std::size_t> deliver,
                        Callback<std::size_t, const std::string&> set_aside) {
  std::size_t failed_number = count;
  std::string error;
  for (std::size_t first = 0; first < count;) {
    std::size_t number = first;
    try {
      const auto stretch = [&] {
        for (; number < failed_number; ++number) deliver(number);
      };
      if (first < failed_number) attempt(stretch);
    } catch (const RecordFailed& failed) {
      failed_number = number;
      error = failed.what();
      thread_progress.beat();
      continue;
    }
    if (failed_number < count) set_aside(failed_number, error);
    first = std::exchange(failed_number, count) + 1;
  }
}

void Savepoint::take_turn(std::size_t& effort, Callback<std::size_t&> turn) {
  for (std::size_t allowed = effort;;) {
    set_aside_.clear();
    effort = allowed;
    try {
      attempt([&] { turn(effort); });
      break;
    } catch (const QueuedRecordFailed& failed) {
      failed_[failed.id] = failed.what();
      // The next attempt stops just after this record. If the following record fails too, the work before it is then
      // not done a third time.
      allowed = std::max<std::size_t>(1, allowed - effort);
    }
  }
  for (const std::string& id : set_aside_) failed_.erase(id);
}

void Savepoint::release(const TaskContext& context, const Queued& queued, Callback<> pass_on) {
  if (Savepoint* savepoint = context.savepoint; savepoint != nullptr && !savepoint->failed_.empty()) {
    if (const auto found = savepoint->failed_.find(id_of(queued)); found != savepoint->failed_.end()) {
      savepoint->set_aside_.push_back(found->first);
      const Failure failure{found->second, *context.environment.plan.node_of_store(queued.store), queued.input,
                            queued.attempts};
      return write_dead_letter(context, failure, queued.record, queued.keys, queued.values);
    }
  }
  thread_progress.beat();
  try {
    try {
      pass_on();
    } catch (...) {
      rethrow_about("the stored record from " + name_record(queued.record.info));
    }
  } catch (const SystemFault&) {
    throw;
  } catch (const Error& error) {
    throw QueuedRecordFailed(error, id_of(queued));
  }
}

}  // namespace millrace::detail
