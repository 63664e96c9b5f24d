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

std::string id_of(const Guard::Queued& queued) { return (queued.store + '\0').append(queued.key); }

}  // namespace

OutputTopic& TaskContext::output(const std::string& topic) const {
  return guard != nullptr ? guard->output(topic) : environment.topics.output(topic);
}

OutputTopic& TaskContext::guarded(OutputTopic& output) const {
  return guard != nullptr ? guard->output(output) : output;
}

void Guard::attempt(Callback<> work) {
  operators_.save();
  const Counters counters = context_.counters;
  context_.state.set_savepoint();
  outbox_.hold();
  try {
    work();
  } catch (const SystemFault&) {
    throw;
  } catch (const Error&) {
    outbox_.drop();
    context_.counters = counters;
    operators_.renew([&] { context_.state.undo(); });
    throw;
  }
  context_.state.release();
  outbox_.send();
}

void Guard::deliver(std::size_t count, Callback<std::size_t> deliver,
                    Callback<std::size_t, const std::string&> set_aside) {
  std::size_t culprit = count;
  std::string error;
  for (std::size_t first = 0; first < count;) {
    std::size_t number = first;
    try {
      const auto stretch = [&] {
        for (; number < culprit; ++number) deliver(number);
      };
      if (first < culprit) attempt(stretch);
    } catch (const RecordFailed& failed) {
      culprit = number;
      error = failed.what();
      whereabouts.beat();
      continue;
    }
    if (culprit < count) set_aside(culprit, error);
    first = std::exchange(culprit, count) + 1;
  }
}

void Guard::take_turn(std::size_t& effort, Callback<std::size_t&> turn) {
  for (std::size_t allowed = effort;;) {
    set_aside_.clear();
    effort = allowed;
    try {
      attempt([&] { turn(effort); });
      break;
    } catch (const QueuedRecordFailed& failed) {
      condemned_[failed.id] = failed.what();
      // To stop just after the record spares all before it a third time, if the next one fails too.
      allowed = std::max<std::size_t>(1, allowed - effort);
    }
  }
  for (const std::string& id : set_aside_) condemned_.erase(id);
}

void Guard::release(const TaskContext& context, const Queued& queued, Callback<> pass_on) {
  if (Guard* guard = context.guard; guard != nullptr && !guard->condemned_.empty()) {
    if (const auto found = guard->condemned_.find(id_of(queued)); found != guard->condemned_.end()) {
      guard->set_aside_.push_back(found->first);
      const Failure failure{found->second, *node_of_store(context.environment.plan, queued.store), queued.input,
                            queued.attempts};
      return post_letter(context, failure, queued.record, queued.keys, queued.values);
    }
  }
  whereabouts.beat();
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
