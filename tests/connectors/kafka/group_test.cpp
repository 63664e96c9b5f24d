// Tests how workers share partitions, and that a worker which has lost its partitions cannot commit.
#include <thread>

#include <catch2/matchers/catch_matchers_string.hpp>

#include <millrace/connectors/kafka/client/client.hpp>
#include <millrace/connectors/kafka/group/membership.hpp>

#include "connectors/kafka/joined_member.hpp"

using namespace millrace;
using namespace millrace::detail;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("A second worker takes half the tasks and no more move, and they come back when it leaves") {
  Copier app(4);
  Seated first(app, "a");
  first.win(4);
  Seated second(app, "b");
  REQUIRE(eventually([&] { return first.follow() + 10 * second.follow() == 22; }));
  CHECK(first.given_up == second.tasks);

  // The session timeout is a minute, so this can only happen if the member has left the group.
  second.log.leave();
  CHECK(eventually([&] { return first.follow(), app.cluster.admin.members(app.plan.app_id()).size() == 1; }));
  CHECK_THROWS_AS(second.commit(), TransactionLost);
  first.win(4);
}

TEST_CASE("A member that closes without leaving keeps its tasks for its successor") {
  Copier app(2);
  Seated other(app, "b");
  other.win(2);
  std::set<std::int32_t> tasks;
  {
    Seated first(app, "a");
    REQUIRE(eventually([&] { return other.follow() + 10 * first.follow() == 11; }));
    tasks = first.tasks;
  }
  CHECK(app.cluster.admin.members(app.plan.app_id()).size() == 2);
  Seated successor(app, "a");
  REQUIRE(eventually([&] { return other.follow() + 10 * successor.follow() == 11; }));
  CHECK(successor.tasks == tasks);
}

TEST_CASE("A member can go at any moment of a rebalance") {
  Copier app(2);
  for (int round = 0; round < 40; ++round) {
    Seated member(app, "a");
    std::this_thread::sleep_for(5ms * round);
    if (round % 2 == 1) member.follow();
  }
  Seated last(app, "a");
  last.win(2);
}

TEST_CASE("A new worker outlasts one stray join under its identity, and then yields to a twin and says so") {
  Copier app;
  Seated first(app, "a");
  first.win(1);
  Seated(app, "a").win(1);
  REQUIRE(eventually([&] { return first.follow() == 0; }));
  first.win(1);
  first.write(app.out, "its producer is fenced too");
  CHECK_THROWS_AS(first.commit(), TransactionLost);
  first.log.abort();
  first.settle();

  first.write_and_wait(app.out, "zombie");
  Seated second(app, "a");
  second.win(1);
  CHECK_THROWS_AS(first.commit(), TransactionLost);
  CHECK_THROWS_WITH(eventually([&] { return first.follow(), false; }),
                    ContainsSubstring("has taken this worker's place"));
  second.write(app.out, "heir");
  second.commit();
  CHECK(eventually([&] { return app.cluster.values(app.out) == Lines{"heir"}; }));
}

TEST_CASE("Nothing is committed without a member's id and generation, for which the broker would check nothing") {
  Copier app;
  kafka::KafkaLog log(app.cluster.settings, app.plan, {"a", 1min, 1min});
  REQUIRE(eventually([&] { return log.ready(); }));
  CHECK_THROWS_WITH(log.prepare(std::vector<InputOffset>{{app.in, 0, 0}}), ContainsSubstring("lost its place"));
  CHECK(!app.cluster.group_offset(app.plan.app_id(), app.in));
}

TEST_CASE("The broker refuses the offsets of a member that the group does not know, and an abort is enough to go on") {
  Copier app;
  Seated owner(app, "a");
  owner.win(1);
  kafka::Transactions zombie(app.cluster.settings, app.cluster.admin, app.plan, {app.cluster.name("zombie"), 1min});
  REQUIRE(eventually([&] { return zombie.ready(); }));
  const kafka::GroupMetadata stale(
      rd_kafka_consumer_group_metadata_new_with_genid(app.plan.app_id().c_str(), 1, "gone", nullptr));
  CHECK_THROWS_AS(zombie.send_offsets(std::vector<InputOffset>{{app.in, 0, 5}}, *stale), TransactionLost);
  zombie.abort();
  CHECK(eventually([&] { return zombie.ready(); }));
  CHECK(!owner.restore_offsets().inputs.front().group_offset);
}

TEST_CASE("A new owner waits for the commit of one that had already sent its offsets") {
  Copier app;
  kafka::Transactions frozen(app.cluster.settings, app.cluster.admin, app.plan, {app.cluster.name("frozen"), 1min});
  REQUIRE(eventually([&] { return frozen.ready(); }));
  frozen.send_offsets(std::vector<InputOffset>{{app.in, 0, 5}}, app.plan.app_id());

  Seated owner(app, "a");
  const auto inquiry = owner.log.changelogs().restore_offsets(app.plan.subtopologies().front(), 0);
  owner.win(1);
  frozen.output(app.changelog()).write({.key = "key", .value = "late", .partition = 0});
  REQUIRE(!inquiry());
  frozen.commit();
  std::optional<RestoreOffsets> restore_offsets;
  REQUIRE(eventually([&] { return (restore_offsets = inquiry()).has_value(); }));
  CHECK(restore_offsets->inputs.front().group_offset == 5);
  CHECK(restore_offsets->changelog.end >= 1);
}

TEST_CASE("A transaction that has timed out is lost, and the worker goes on with the next") {
  Copier app;
  Seated worker(app, "a", 1s);
  worker.win(1);
  worker.write_and_wait(app.out, "too slow");
  REQUIRE(eventually([&] { return app.high_end(app.out) == 2; }));  // The broker's abort marker.
  CHECK_THROWS_AS(worker.commit(), TransactionLost);
  worker.log.abort();
  worker.settle();
  worker.write(app.out, "in time");
  worker.commit();
  CHECK(eventually([&] { return app.cluster.values(app.out) == Lines{"in time"}; }));
}

TEST_CASE("A member that comes back with other inputs is given their tasks too") {
  Copier app;
  {
    Seated first(app, "a");
    first.win(1);
  }
  const std::string more = app.cluster.create("more", 1);
  Topology topology = app.topology;
  topology.stream<std::string>(more).to(app.out);
  const Plan plan(topology.graph(), {.app_id = app.plan.app_id()});
  app.cluster.admin.create({plan.subtopologies().back().changelog, 1});
  kafka::KafkaLog upgraded(app.cluster.settings, plan, {"a", 1min, 1min});
  upgraded.join();
  std::size_t gained = 0;
  CHECK(eventually([&] {
    for (; const Group::Change* change = upgraded.group().pending(); upgraded.group().accept())
      gained += change->tasks.size();
    return gained == 2;
  }));
}

TEST_CASE("Stages share a member of the group only where that cannot spread their tasks unevenly") {
  using Stages = std::vector<std::vector<std::size_t>>;
  const auto members = [](const std::vector<std::int32_t>& tasks, int threads) {
    return mr::detail::kafka::stages_by_member(tasks, threads);
  };
  CHECK(members({4, 4}, 2) == Stages{{0}, {1}});
  CHECK(members({4, 4}, 8) == Stages{{0, 1}});
  CHECK(members({1, 2, 1, 1}, 1) == Stages{{0, 2, 3}, {1}});
}
