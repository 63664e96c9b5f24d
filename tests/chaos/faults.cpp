#include "chaos/faults.hpp"

#include <algorithm>
#include <csignal>
#include <sstream>
#include <stdexcept>

#include <fmt/chrono.h>

#include "chaos/broker_faults.hpp"
#include "chaos/deployment.hpp"

using namespace std::chrono_literals;

namespace chaos {
namespace {

// Starts a stopped worker again. `missed_after` is how long the group takes to notice that the worker is gone. Two
// times out of three, the worker stays away only briefly, and otherwise for longer than that.
std::string restart(Deployment& deployment, Worker& worker, Milliseconds missed_after) {
  const Milliseconds away =
      deployment.one_in(3) ? missed_after + deployment.between(200ms, 1s) : deployment.between(0ms, 300ms);
  deployment.pause(away);
  worker.start(deployment.upgraded());
  return fmt::format("{}, away for {}", worker.name(), away);
}

std::string kill_worker(Deployment& deployment) {
  Worker& worker = deployment.any_worker();
  worker.kill();
  return restart(deployment, worker, deployment.session_timeout);
}

void slow_down(Deployment& deployment, const Worker& worker, Milliseconds lag, Milliseconds lasting) {
  deployment.each_proxy([&](Proxy& proxy) { return proxy.delay(worker.name(), lag, lasting); });
}

// A slow network makes commits last longer, so the kill is likely to happen during a commit.
std::string kill_in_commit(Deployment& deployment) {
  Worker& worker = deployment.any_worker();
  const Milliseconds wait = deployment.between(300ms, 900ms);
  slow_down(deployment, worker, 40ms, wait);
  deployment.pause(wait);
  worker.kill();
  return restart(deployment, worker, deployment.session_timeout);
}

std::string delete_state(Deployment& deployment) {
  Worker& worker = deployment.any_worker();
  worker.kill();
  worker.delete_state();
  return restart(deployment, worker, deployment.session_timeout);
}

std::string terminate_worker(Deployment& deployment) {
  Worker& worker = deployment.any_worker();
  worker.terminate();
  // On a cluster no worker has an instance id, so each leaves the group as it stops.
  return restart(deployment, worker, deployment.cluster ? 0ms : deployment.session_timeout);
}

std::string freeze(Deployment& deployment, Milliseconds duration) {
  Worker& worker = deployment.any_worker();
  const Milliseconds wait = deployment.between(200ms, 500ms);
  if (deployment.one_in(2)) slow_down(deployment, worker, 30ms, wait);
  deployment.pause(wait);
  worker.signal(SIGSTOP);
  deployment.pause(duration);
  worker.signal(SIGCONT);
  return fmt::format("{} for {}", worker.name(), duration);
}

// The worker wakes up to find its tasks gone and its transaction still open.
std::string freeze_past_session(Deployment& deployment) {
  return freeze(deployment, deployment.session_timeout + deployment.between(500ms, 2s));
}

std::string freeze_past_transaction(Deployment& deployment) {
  return freeze(deployment, deployment.transaction_timeout + deployment.between(1200ms, 2s));
}

std::string restart_broker(Deployment& deployment) {
  const bool killed = !deployment.one_in(3);
  // A worker that has never reached the cluster is right to give up, so wait until each has reached it. A second
  // connection is the evidence.
  for (const Worker& worker : deployment.workers) {
    eventually([&] { return deployment.each_proxy([&](Proxy& proxy) { return proxy.count(worker.name()); }) >= 2; });
  }
  deployment.workload.pause_during([&] {
    deployment.broker->stop(killed ? SIGKILL : SIGTERM);
    deployment.broker->start();
  });
  return killed ? "after SIGKILL" : "after SIGTERM";
}

std::string roll_workers(Deployment& deployment) {
  roll(deployment);
  return deployment.upgraded() ? "to the second edition" : "back to the first edition";
}

// Retries until the fault hits a connection. A worker that has just started may have none yet, and a fault that hits
// nothing must not count.
std::string hit_connections(Deployment& deployment, const std::string& client, const std::function<int(Proxy&)>& hit) {
  int count = 0;
  const auto has_hit = [&] {
    deployment.check();
    count = deployment.each_proxy(hit);
    return count > 0;
  };
  if (!eventually(has_hit)) throw std::runtime_error("the proxy has no connection of " + client);
  return fmt::format("{} connections of {}", count, client);
}

std::string one_or_all(Deployment& deployment) {
  return deployment.one_in(2) ? deployment.any_worker().name() : "worker";
}

std::string cut_connections(Deployment& deployment) {
  const std::string client = one_or_all(deployment);
  return hit_connections(deployment, client, [&](Proxy& proxy) { return proxy.cut(client); });
}

// The broker carries out requests, but their senders get no responses. The outcome of a commit is then unknown.
std::string lose_answers(Deployment& deployment) {
  const std::string client = one_or_all(deployment);
  const std::string hit = hit_connections(deployment, client, [&](Proxy& proxy) { return proxy.drop_answers(client); });
  deployment.pause(deployment.between(200ms, 800ms));
  deployment.each_proxy([&](Proxy& proxy) { return proxy.cut(client); });
  return hit;
}

std::string delay(Deployment& deployment, const std::string& client, Milliseconds lag, Milliseconds lasting) {
  const std::string hit =
      hit_connections(deployment, client, [&](Proxy& proxy) { return proxy.delay(client, lag, lasting); });
  deployment.pause(lasting);
  return fmt::format("{}, by {}", hit, lag);
}

std::string delay_connections(Deployment& deployment) {
  const std::string client = one_or_all(deployment);
  return delay(deployment, client, deployment.between(50ms, 600ms), 1500ms);
}

// The worker's requests arrive after it has lost its tasks, and sometimes after it has given up on those requests.
std::string cut_off_worker(Deployment& deployment) {
  const std::string client = deployment.any_worker().name();
  return delay(deployment, client,
               deployment.between(deployment.session_timeout + 500ms, deployment.transaction_timeout + 1500ms), 1s);
}

std::vector<Fault> faults_on_one_broker() {
  return {{"kill -9", 14, &kill_worker},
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
}

// The weights add up to 300. The faults that wait for a timeout have the lowest weights, so that a run stays short. By
// default a session and a transaction time out together, so one kind of SIGSTOP covers both.
std::vector<Fault> faults_on_a_cluster() {
  return {{"broker killed", 8, &kill_broker, true},
          {"broker frozen", 8, &freeze_broker, true},
          {"broker restarted", 8, &restart_one_broker, true},
          {"broker wiped", 8, &wipe_broker, true},
          {"leaders moved", 10, &move_leaders, true},
          {"partitions moved", 8, &move_partitions, true},
          {"kill -9", 8, &kill_worker},
          {"kill -9 in a slow commit", 8, &kill_in_commit},
          {"state deleted", 8, &delete_state},
          {"SIGTERM", 20, &terminate_worker},
          {"SIGSTOP past the transaction", 8, &freeze_past_transaction},
          {"rolling upgrade or back", 8, &roll_workers},
          {"connections cut", 104, &cut_connections},
          {"answers lost", 68, &lose_answers},
          {"connections delayed", 10, &delay_connections},
          {"worker cut off", 8, &cut_off_worker}};
}

}  // namespace

std::vector<Fault> fault_kinds(int brokers, const std::string& only) {
  std::vector<Fault> kinds = brokers == 1 ? faults_on_one_broker() : faults_on_a_cluster();
  Lines texts;
  std::istringstream list(only);
  for (std::string text; std::getline(list, text, ',');) texts.push_back(text);
  const auto matches = [](const Fault& kind, const std::string& text) {
    return std::string_view(kind.name).find(text) != std::string_view::npos;
  };
  for (const std::string& text : texts) {
    if (std::ranges::none_of(kinds, [&](const Fault& kind) { return matches(kind, text); })) {
      throw std::runtime_error("no fault has '" + text + "' in its name");
    }
  }
  std::erase_if(kinds, [&](const Fault& kind) {
    return !texts.empty() && std::ranges::none_of(texts, [&](const std::string& text) { return matches(kind, text); });
  });
  return kinds;
}

std::vector<Fault> choose_faults(const std::vector<Fault>& kinds, std::size_t count, std::mt19937_64& random) {
  std::vector<Fault> once = kinds;
  std::vector<Fault> again;
  for (const Fault& kind : kinds) again.insert(again.end(), kind.weight - 1, kind);
  std::vector<Fault> chosen;
  while (chosen.size() < count) {
    for (std::vector<Fault>* part : {&once, &again}) {
      std::ranges::shuffle(*part, random);
      chosen.insert(chosen.end(), part->begin(), part->end());
    }
  }
  chosen.resize(count);
  return chosen;
}

void roll(Deployment& deployment) {
  ++deployment.rolls;
  for (Worker& worker : deployment.workers) {
    worker.terminate();
    worker.start(deployment.upgraded());
    if (!deployment.advances()) {
      throw std::runtime_error("no result came for a minute after the roll had reached " + worker.name());
    }
  }
}

}  // namespace chaos
