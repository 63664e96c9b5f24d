#include "simulation/simulation.hpp"

#include <deque>

#include <fmt/format.h>

#include <millrace/engine/io/task_count.hpp>
#include <millrace/engine/operators/async/async_settings.hpp>
#include <millrace/engine/recovery/standby.hpp>

#include "simulation/failing_backends.hpp"
#include "support/process.hpp"
#include "support/random_job.hpp"

using namespace millrace::detail;
using Moment = MemoryLog::Moment;

namespace {

struct Death {};

// The worker process on a machine, from its start until it crashes.
struct Life {
  std::unique_ptr<MemoryMember> member;
  std::optional<Environment> environment;
  std::optional<Worker> worker;
  std::optional<Standby> standby;
};

struct Machine {
  explicit Machine(Plant plant) : backends(plant) {}

  std::string name;
  FailingBackends backends;
  std::unique_ptr<Life> life;
  /// Whether the machine is paused in the middle of a step, while the other machines keep running.
  bool frozen = false;
  bool dying = false;
};

class Simulation {
 public:
  Simulation(Job& job, Plant plant, Tally& tally)
      : plant_(plant),
        tally_(tally),
        job_(job),
        plan_(job_.topology().graph(), {.app_id = "app", .topics = job.topics(), .failures = job.failures}) {
    std::int32_t most_partitions = 1;
    for (const auto& [topic, partitions] : job.topics()) {
      log_.create(topic, partitions);
      most_partitions = std::max(most_partitions, partitions);
    }
    log_.provision(plan_, most_partitions);
    if (job_.one_in(4)) log_.largest_record = job_.between(50, 150);
    job.put_first(log_);
    tasks_ = all_tasks(plan_, log_);
    for (std::int64_t count = job_.between(1, 3); count > 0; --count) {
      Machine& machine = machines_.emplace_back(plant);
      machine.backends.corrupts = [this] { return strikes("corrupt disk", 3000); };
      machine.backends.before_write = [this] {
        if (strikes("crash before a write to disk", 300)) die();
      };
    }
    log_.fetch_limit = [this](const std::string&, std::int32_t) { return calm_ ? 100 : job_.between(0, 8); };
    log_.on_moment = [this](Moment moment) { at(moment); };
  }

  std::string run() {
    for (int record = 0; record < 150; ++record) {
      job_.put_random(log_);
      go_on(job_.between(0, 40));
    }
    job_.put_last(log_);
    go_on(200);
    if (!come_to_rest()) return "the workers never come to rest";
    const std::string verdict = job_.verdict(log_, tally_);
    return verdict.empty() && job_.effects() > 0 ? run_again_after_reset() : verdict;
  }

 private:
  std::string run_again_after_reset() {
    const std::size_t effects = job_.effects();
    const std::size_t results = log_.records(plan_.sink_topics().front()).size();
    for (Machine& machine : machines_) {
      crash(machine);
      log_.begin(machine.name);
      group_.remove(machine.name);
    }
    fences_ = reset_application(plan_, log_);
    calm_ = false;
    go_on(1000);
    if (!come_to_rest()) return "the workers never come to rest after a reset";
    if (log_.records(plan_.sink_topics().front()).size() < 2 * results) return "results are missing after a reset";
    return job_.effects() == effects ? "" : "an effect has fired again after a reset";
  }

  bool strikes(const char* fault, std::int64_t chances) {
    if (calm_ || !job_.one_in(chances)) return false;
    ++tally_[fault];
    return true;
  }

  template <class Range>
  auto& any_of(Range& range) {
    return *std::next(range.begin(), job_.between(0, std::ssize(range) - 1));
  }

  void go_on(std::int64_t steps) {
    for (; steps > 0; --steps) {
      clock_.time += mr::Duration(job_.between(0, 100));
      disturb_cluster();
      Machine& machine = any_of(machines_);
      if (machine.frozen) continue;
      disturb(machine);
      if (machine.life) step(machine);
    }
  }

  void disturb_cluster() {
    if (strikes("rebalance", 60)) group_.prefer_owner(any_of(tasks_), any_of(machines_).name);
    if (strikes("a day passes", 1500)) clock_.time += 25h;
    if (strikes("compaction", 100)) log_.compact(any_of(plan_.subtopologies()).changelog);
    for (const auto& [name, transaction] : log_.transactions()) {
      if (transaction->state != MemoryLog::Transaction::State::open) continue;
      const auto owner = std::ranges::find(machines_, name, &Machine::name);
      const bool attended = owner != machines_.end() && owner->life && !owner->frozen;
      if (!attended && transaction->ending && strikes("a commit lands late", 60)) log_.end(*transaction, true);
      if (strikes("transaction timeout", attended ? 2000 : 80)) log_.end(*transaction, false);
    }
    for (const std::string& name : departed_) {
      if (job_.one_in(30)) group_.remove(name);
    }
  }

  void disturb(Machine& machine) {
    if (!machine.life) {
      if (job_.one_in(30)) group_.remove(machine.name);
      if (job_.one_in(10)) start(machine);
    } else if (strikes("crash between steps", 500)) {
      crash(machine);
    } else if (strikes("zombie", 400)) {
      group_.remove(machine.name);
      machine.life->member->ignores_group = true;
    } else if (job_.one_in(25)) {
      machine.life->member->ignores_group = false;
      machine.life->member->lingers = job_.one_in(2);
    }
  }

  void at(Moment moment) {
    const std::int64_t chances = moment == Moment::write ? 1500 : 100;
    if (strikes(moment == Moment::after_commit ? "commit in doubt" : "abort", chances))
      throw TransactionLost("by chance");
    if (strikes("crash within a transaction", chances)) die();
    if (!strikes("freeze within a transaction", chances)) return;
    Machine& machine = *stepping_;
    if (job_.one_in(2)) group_.remove(machine.name);
    machine.frozen = true;
    go_on(job_.between(0, 150));
    machine.frozen = false;
    stepping_ = &machine;
  }

  // Kills the current machine. The engine may wrap the exception in another, so the machine is also marked as dying.
  [[noreturn]] void die() {
    stepping_->dying = true;
    throw Death();
  }

  void start(Machine& machine) {
    if (machine.name.empty()) machine.name = fmt::format("worker-{}", ++names_);
    Life& life = *(machine.life = std::make_unique<Life>());
    life.member = make_member(plant_, log_, group_, plan_, machine.name, machine.backends.memory);
    life.environment.emplace(plan_, *life.member, life.member.get(), machine.backends, clock_, rules_,
                             job_.random_settings());
    life.environment->settings.operators.of<AsyncSettings>().fences = &fences_;
    life.worker.emplace(*life.environment);
    if (strikes("standby", 2))
      life.standby.emplace(plan_, tasks_, Replica::Dependencies{life.member.get(), machine.backends, clock_});
  }

  void crash(Machine& machine) {
    machine.life.reset();
    machine.dying = false;
    machine.backends.memory.crash();
    if (!strikes("lost disk", 3)) return;
    machine.backends.memory.wipe();
    if (job_.one_in(2)) departed_.push_back(std::exchange(machine.name, ""));
  }

  // Runs one step on the machine, and returns whether anything happened.
  bool step(Machine& machine) {
    stepping_ = &machine;
    try {
      Life& life = *machine.life;
      const bool followed = life.standby && life.standby->step();
      const bool moved = life.worker->step() == Worker::Status::busy || followed || !life.worker->running();
      if (!machine.dying) return moved;
    } catch (const mr::Error& error) {
      // A worker stops by design after too many failures of its transactions or its standby in a row. Its supervisor
      // then starts it again.
      const std::string_view what = error.what();
      const bool gave_up = what.find("in a row") != std::string::npos;
      if (!machine.dying && !gave_up) throw;
    } catch (const Death&) {
      machine.dying = true;
    }
    crash(machine);
    return true;
  }

  bool come_to_rest() {
    calm_ = true;
    for (const std::string& name : departed_) group_.remove(name);
    for (const auto& [name, transaction] : log_.transactions()) log_.end(*transaction, false);
    for (int rounds = 0, quiet = 0; rounds < 100'000; ++rounds) {
      clock_.time += 50ms;
      ++quiet;
      for (Machine& machine : machines_) {
        if (!machine.life) start(machine);
        machine.life->member->ignores_group = false;
        if (step(machine)) quiet = 0;
      }
      if (quiet > 50) return true;
    }
    return false;
  }

  Plant plant_;
  Tally& tally_;
  Job& job_;
  Plan plan_;
  EffectFences fences_;
  mr::TextRules rules_;
  ManualClock clock_;
  MemoryLog log_{clock_};
  MemoryGroup group_;
  std::vector<TaskId> tasks_;
  std::deque<Machine> machines_;
  Machine* stepping_ = nullptr;
  /// Members whose machines have come back under other names.
  Lines departed_;
  int names_ = 0;
  bool calm_ = false;
};

}  // namespace

std::string simulate(unsigned seed, Plant plant, Tally& tally) {
  RandomJob job(seed, static_cast<RandomJob::Kind>(seed % 3), static_cast<Emit>(seed / 3 % 3), 4);
  return simulate(job, plant, tally);
}

std::string simulate(Job& job, Plant plant, Tally& tally) {
  const log::Redirect quiet([&](auto, std::string_view line) {
    for (const char* event : {"is handed over", "is lost", "restored", "the standby has copied", "rebuilding"}) {
      if (line.find(event) != std::string::npos) ++tally[fmt::format("logged: {}", event)];
    }
  });
  try {
    return Simulation(job, plant, tally).run();
  } catch (const mr::Error& error) {
    return fmt::format("a worker stopped: {}", error.what());
  }
}
