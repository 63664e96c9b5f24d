#pragma once

#include <set>

#include <catch2/catch_test_macros.hpp>

#include <millrace/connectors/kafka/kafka_log.hpp>

#include "support/cluster.hpp"
#include "support/harness.hpp"
#include "support/process.hpp"

/// An application on the real broker that copies one topic to another.
struct Copier {
  explicit Copier(std::int32_t partitions = 1, std::int32_t out_partitions = 1,
                  const std::string& brokers = test_brokers())
      : cluster(brokers),
        in(cluster.create("in", partitions)),
        out(cluster.create("out", out_partitions)),
        plan((topology.stream<std::string>(in).to(out), topology.graph()), {.app_id = cluster.name("app")}) {
    cluster.admin.create({changelog(), partitions, {}, {{"cleanup.policy", "compact"}}});
  }

  [[nodiscard]] const std::string& changelog() const { return plan.subtopologies().front().changelog; }
  [[nodiscard]] std::int64_t high_end(const std::string& topic) {
    return cluster.admin.offset({topic, 0}, mr::detail::kafka::Admin::End::high);
  }

  Cluster cluster;
  std::string in;
  std::string out;
  mr::Topology topology;
  mr::detail::Plan plan;
};

/// One worker's membership in that application, which the test drives step by step.
struct Seated {
  using Change = mr::detail::Group::Change;

  Seated(Copier& application, const std::string& name, mr::Duration transaction_timeout = 1min)
      : app(application), log(app.cluster.settings, app.plan, {name, 1min, transaction_timeout}) {
    settle();
    log.join();
  }

  void settle() {
    REQUIRE(eventually([&] { return log.ready(); }));
  }

  /// Accepts the pending changes of assignment, and returns how many tasks the member has.
  std::size_t follow() {
    while (const Change* change = log.group().pending()) {
      for (const auto task : change->tasks) {
        change->kind == Change::Kind::gained ? void(tasks.insert(task.partition)) : void(tasks.erase(task.partition));
        if (change->kind != Change::Kind::gained) given_up.insert(task.partition);
      }
      log.group().accept();
    }
    return tasks.size();
  }

  /// Waits until the member has that many tasks, and its generation has stopped changing.
  void win(std::size_t count) {
    int steady = 0;
    REQUIRE(eventually([&] {
      return (steady = log.group().pending() == nullptr ? steady + 1 : 0, follow() == count) && steady > 10;
    }));
  }

  void write(const std::string& topic, const std::string& value) {
    log.topics().output(topic).write({.key = "key", .value = value, .partition = 0});
  }
  void write_and_wait(const std::string& topic, const std::string& value) {
    const std::int64_t end = app.high_end(topic);
    write(topic, value);
    REQUIRE(eventually([&] { return log.ready() && app.high_end(topic) > end; }));
  }
  void commit(std::int64_t offset = 0) {
    log.prepare(std::vector<mr::detail::InputOffset>{{app.in, 0, offset}});
    log.commit();
  }

  mr::detail::RestoreOffsets restore_offsets() {
    const auto inquiry = log.changelogs().restore_offsets(app.plan.subtopologies().front(), 0);
    std::optional<mr::detail::RestoreOffsets> answer;
    REQUIRE(eventually([&] { return (answer = inquiry()).has_value(); }));
    return *answer;
  }

  Copier& app;
  mr::detail::kafka::KafkaLog log;
  std::set<std::int32_t> tasks;
  std::set<std::int32_t> given_up;
};
