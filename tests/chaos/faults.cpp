#include "chaos/faults.hpp"

#include <algorithm>
#include <csignal>
#include <stdexcept>

#include <fmt/chrono.h>

#include "chaos/stage.hpp"

using namespace std::chrono_literals;

namespace chaos {
namespace {

// Mostly a worker is back before the group misses it.
std::string restart(Stage& stage, Worker& worker) {
  const Milliseconds away = stage.one_in(3) ? session_timeout + stage.between(200ms, 1s) : stage.between(0ms, 300ms);
  stage.pause(away);
  worker.start(stage.upgraded());
  return fmt::format("{}, away for {}", worker.name(), away);
}

std::string kill_worker(Stage& stage) {
  Worker& worker = stage.any_worker();
  worker.kill();
  return restart(stage, worker);
}

// A slow network draws a commit out, so that the blow is likely to fall inside one.
std::string kill_in_commit(Stage& stage) {
  Worker& worker = stage.any_worker();
  const Milliseconds wait = stage.between(300ms, 900ms);
  stage.proxy.delay(worker.name(), 40ms, wait);
  stage.pause(wait);
  worker.kill();
  return restart(stage, worker);
}

std::string delete_state(Stage& stage) {
  Worker& worker = stage.any_worker();
  worker.kill();
  worker.delete_state();
  return restart(stage, worker);
}

std::string terminate_worker(Stage& stage) {
  Worker& worker = stage.any_worker();
  worker.terminate();
  return restart(stage, worker);
}

std::string freeze(Stage& stage, Milliseconds duration) {
  Worker& worker = stage.any_worker();
  const Milliseconds wait = stage.between(200ms, 500ms);
  if (stage.one_in(2)) stage.proxy.delay(worker.name(), 30ms, wait);
  stage.pause(wait);
  worker.signal(SIGSTOP);
  stage.pause(duration);
  worker.signal(SIGCONT);
  return fmt::format("{} for {}", worker.name(), duration);
}

// It wakes with its tasks gone and its transaction still open.
std::string freeze_past_session(Stage& stage) { return freeze(stage, session_timeout + stage.between(500ms, 2s)); }

std::string freeze_past_transaction(Stage& stage) {
  return freeze(stage, transaction_timeout + stage.between(1200ms, 2s));
}

std::string restart_broker(Stage& stage) {
  const bool killed = !stage.one_in(3);
  // A worker that has never reached the cluster is right to give up. Its second connection shows that it has.
  for (const Worker& worker : stage.workers) {
    eventually([&] { return stage.proxy.count(worker.name()) >= 2; });
  }
  stage.workload.sit_out([&] {
    stage.broker.stop(killed ? SIGKILL : SIGTERM);
    stage.broker.start();
  });
  return killed ? "after SIGKILL" : "after SIGTERM";
}

std::string roll_workers(Stage& stage) {
  roll(stage);
  return stage.upgraded() ? "to the second edition" : "back to the first edition";
}

// A worker that has just started may have no connection yet, and a fault that hits nothing must not count.
std::string hit_connections(Stage& stage, const std::string& client, const std::function<int()>& hit) {
  int count = 0;
  const auto has_hit = [&] {
    stage.check();
    count = hit();
    return count > 0;
  };
  if (!eventually(has_hit)) throw std::runtime_error("the proxy has no connection of " + client);
  return fmt::format("{} connections of {}", count, client);
}

std::string one_or_all(Stage& stage) { return stage.one_in(2) ? stage.any_worker().name() : "worker"; }

std::string cut_connections(Stage& stage) {
  const std::string client = one_or_all(stage);
  return hit_connections(stage, client, [&] { return stage.proxy.cut(client); });
}

// The broker acts on requests whose senders never hear of it, which leaves commits in doubt.
std::string lose_answers(Stage& stage) {
  const std::string client = one_or_all(stage);
  const std::string hit = hit_connections(stage, client, [&] { return stage.proxy.drop_answers(client); });
  stage.pause(stage.between(200ms, 800ms));
  stage.proxy.cut(client);
  return hit;
}

std::string delay(Stage& stage, const std::string& client, Milliseconds lag, Milliseconds lasting) {
  const std::string hit = hit_connections(stage, client, [&] { return stage.proxy.delay(client, lag, lasting); });
  stage.pause(lasting);
  return fmt::format("{}, by {}", hit, lag);
}

std::string delay_connections(Stage& stage) {
  const std::string client = one_or_all(stage);
  return delay(stage, client, stage.between(50ms, 600ms), 1500ms);
}

// Its requests arrive after it has lost its tasks, and at times after it has given up on them.
std::string cut_off_worker(Stage& stage) {
  const std::string client = stage.any_worker().name();
  return delay(stage, client, stage.between(session_timeout + 500ms, transaction_timeout + 1500ms), 1s);
}

}  // namespace

const std::vector<Fault>& all_faults() {
  static const std::vector<Fault> faults{{"kill -9", 14, &kill_worker},
                                         {"kill -9 in a slow commit", 14, &kill_in_commit},
                                         {"state deleted", 7, &delete_state},
                                         {"SIGTERM", 12, &terminate_worker},
                                         {"SIGSTOP past the session", 9, &freeze_past_session},
                                         {"SIGSTOP past the transaction", 3, &freeze_past_transaction},
                                         {"broker restart", 2, &restart_broker},
                                         {"rolling upgrade or back", 4, &roll_workers},
                                         {"connections cut", 11, &cut_connections},
                                         {"answers lost", 12, &lose_answers},
                                         {"connections delayed", 8, &delay_connections},
                                         {"worker cut off", 4, &cut_off_worker}};
  return faults;
}

std::vector<const Fault*> choose_faults(std::size_t count, const std::string& only, std::mt19937_64& random) {
  std::vector<const Fault*> chosen;
  std::vector<const Fault*> lots;
  for (const Fault& fault : all_faults()) {
    if (std::string_view(fault.name).find(only) == std::string_view::npos) continue;
    chosen.push_back(&fault);
    lots.insert(lots.end(), fault.weight, &fault);
  }
  if (chosen.empty()) throw std::runtime_error("no fault has '" + only + "' in its name");
  std::ranges::shuffle(chosen, random);
  while (chosen.size() < count) chosen.push_back(lots[random() % lots.size()]);
  chosen.resize(count);
  return chosen;
}

void roll(Stage& stage) {
  ++stage.rolls;
  for (Worker& worker : stage.workers) {
    worker.terminate();
    worker.start(stage.upgraded());
    if (!stage.workload.advances()) {
      throw std::runtime_error("no result came for a minute after the roll had reached " + worker.name());
    }
  }
}

}  // namespace chaos
