#include <mutex>

#include "app/http/fixture.hpp"

namespace {

// Workers that sum the amounts in all topics PREFIXin-* by minute.
class Regions {
 public:
  Regions() {
    for (const char* name : {"in-m", "sums", "late", "unordered", "billed"}) create(name, 2);
    const auto amounts = topology_.stream<std::int64_t>(mr::topics_matching(prefix + "in-.*"),
                                                        {.max_delay = 0s, .idle_timeout = mr::never});
    const auto minutes = amounts.group_by_key().window(mr::tumbling(1min));
    minutes.sum("sums")
        .retain(24h)
        .to_stream()
        .map([](const auto& result) { return result.value; })
        .to(prefix + "sums");
    minutes.late().map([](const auto& late) { return late.value; }).to(prefix + "late");
    amounts.group_by_key()
        .lag("previous")
        .late()
        .map([](const auto& late) { return late.value; })
        .to(prefix + "unordered");
    amounts.effect("bill", [this](std::int64_t amount, const mr::Attempt&) { billed |= amount; }).to(prefix + "billed");
  }

  void create(const std::string& name, std::int32_t partitions) {
    cluster.admin.create({.name = prefix + name, .partitions = partitions, .config = {{"retention.ms", "-1"}}});
  }

  // Writes the same record to the first `partitions` partitions of the topic.
  void put(const std::string& name, std::int32_t partitions, std::int64_t amount, mr::Duration after_opening) const {
    for (std::int32_t partition = 0; partition < partitions; ++partition)
      cluster.produce(prefix + name, {{"k", std::to_string(amount), Shop::opening + after_opening, partition}});
  }

  [[nodiscard]] bool comes_to_hold(const std::string& name, const Lines& values) {
    return eventually([&] { return cluster.values(prefix + name) == sorted(values); });
  }

  mr::Service& start(const Lines& more_flags = {}) {
    const Lines flags{
        "--brokers",   cluster.settings.brokers,          "--app-id", prefix + "app", "--http", "127.0.0.1:0",
        "--state-dir", directories_.emplace_back().path()};
    const auto note = [this](const mr::Error& error) {
      const std::scoped_lock lock(mutex_);
      errors_ += error.what();
    };
    mr::Service& service =
        services_.emplace_back(topology_, mr::ServiceOptions{.flags = flags + more_flags, .on_error = note});
    REQUIRE(service.wait_until_running(1min));
    return service;
  }

  [[nodiscard]] std::string errors() {
    const std::scoped_lock lock(mutex_);
    return errors_;
  }

  Cluster cluster;
  std::string prefix = cluster.name("regions") + "-";
  /// The bits of all amounts that have had their effect.
  std::atomic<std::int64_t> billed = 0;

 private:
  std::mutex mutex_;
  std::string errors_;
  mr::Topology topology_;
  std::list<mr::detail::TemporaryDirectory> directories_;
  std::list<mr::Service> services_;
};

}  // namespace

TEST_CASE("Workers take in a topic that comes to match their pattern, and close no window without it") {
  Regions app;
  const mr::Service& first = app.start({"--start-from", "latest"});
  const mr::Service& second = app.start({"--start-from", "latest", "--threads", "2"});
  const auto reader = first.windows<std::int64_t>("sums");
  app.put("in-m", 2, 1, 10s);
  app.put("in-m", 2, 2, 70s);
  REQUIRE(app.comes_to_hold("sums", {"2"}));

  // The old topic alone would now close the second minute at once. The new topic's name sorts before the old one's.
  app.create("in-a", 2);
  app.put("in-m", 2, 0, 130s);
  app.put("in-a", 1, 4, 20s);
  app.put("in-a", 1, 8, 65s);
  app.put("in-a", 2, 16, 80s);
  app.put("in-a", 2, 0, 130s);
  CHECK(app.comes_to_hold("sums", {"2", "44"}));
  // The first minute had closed before the topic existed, and the watermark had reached 70 s.
  CHECK(app.comes_to_hold("late", {"4"}));
  CHECK(app.comes_to_hold("unordered", {"4", "8"}));

  app.create("in-z", 1);
  app.put("in-m", 2, 0, 190s);
  app.put("in-a", 2, 0, 190s);
  app.put("in-z", 1, 32, 140s);
  app.put("in-z", 1, 0, 190s);
  CHECK(app.comes_to_hold("sums", {"2", "44", "32"}));
  CHECK(eventually([&] { return app.billed == 63; }));

  CHECK(eventually([&] {
    try {
      const auto windows = reader.get("k").windows;
      return windows.size() == 4 && windows[1].value == 44 && windows[2].value == 32;
    } catch (const mr::Unavailable&) {
      return false;
    }
  }));
  for (const mr::Service* service : {&first, &second}) {
    CHECK(eventually([&] { return fetch_json(service->http_address(), "/overview")["sources"].size() == 3; }));
    CHECK(service->wait_until_running(1min));
    CHECK_THAT(fetch(service->http_address(), "/metrics").body, ContainsSubstring(app.prefix + "in-z"));
  }
  CHECK(app.errors().empty());
}

TEST_CASE("A topic that came to match while no worker ran is read from its start, whatever --start-from says") {
  Regions app;
  mr::Service& service = app.start({"--start-from", "latest"});
  app.put("in-m", 2, 1, 10s);
  app.put("in-m", 2, 2, 70s);
  REQUIRE(app.comes_to_hold("sums", {"2"}));
  service.stop();
  app.create("in-a", 1);
  app.put("in-a", 1, 16, 80s);
  app.put("in-a", 1, 0, 130s);
  app.put("in-m", 2, 0, 130s);
  app.start({"--start-from", "latest"});
  CHECK(app.comes_to_hold("sums", {"2", "20"}));
}

TEST_CASE("A worker stops before it closes a window if a new topic that matches has too many partitions") {
  Regions app;
  const mr::Service& service = app.start();
  app.create("other", 5);
  app.create("in-b", 1);
  CHECK(eventually([&] { return fetch_json(service.http_address(), "/overview")["sources"].size() == 2; }));
  app.put("in-m", 2, 1, 10s);
  app.put("in-m", 2, 2, 70s);
  app.put("in-b", 1, 0, 130s);
  REQUIRE(app.comes_to_hold("sums", {"2"}));

  app.create("in-wide", 3);
  app.put("in-m", 2, 0, 130s);
  REQUIRE(eventually([&] { return service.state() == mr::WorkerState::failed; }));
  CHECK_THAT(app.errors(), ContainsSubstring("in-wide' has 3 partitions, but is read by the tasks of"));
  CHECK(app.cluster.values(app.prefix + "sums") == Lines{"2"});
}

TEST_CASE("A worker stops when a topic of its pattern is deleted, and goes on without it at the next start") {
  Regions app;
  app.create("in-z", 1);
  const mr::Service& service = app.start();
  app.cluster.admin.remove({app.prefix + "in-z"});
  REQUIRE(eventually([&] { return service.state() == mr::WorkerState::failed; }));
  CHECK_THAT(app.errors(), ContainsSubstring("in-z' has been deleted"));

  app.start();
  app.put("in-m", 2, 1, 10s);
  app.put("in-m", 2, 2, 70s);
  CHECK(app.comes_to_hold("sums", {"2"}));
}
