#include "support/driving.hpp"

namespace {

template <class K, class V>
struct Notebook final : mr::ReadModel<K, V> {
  void write(std::span<const mr::RowChange<K, V>> given) override {
    if (refusals-- > 0) throw std::runtime_error("it is away");
    changes.insert(changes.end(), given.begin(), given.end());
  }
  bool is_empty() override { return changes.empty(); }

  std::vector<mr::RowChange<K, V>> changes;
  int refusals = 0;
};

}  // namespace

TEST_CASE("A read model of your own gets rising versions, and after a failure only a row's latest state") {
  const auto model = std::make_shared<Notebook<Text, int>>();
  mr::Topology topology;
  topology.table<int>("in", {.max_delay = 0s, .idle_timeout = mr::never}).into("copy", model);
  mr::TestDriver driver(topology);
  const auto change_to = [&](int value) {
    driver.input<int>("in").pipe("a", value, at(value));
    driver.advance_clock(1ms);
    return model->changes.size();
  };
  REQUIRE(change_to(1) == 1);
  model->refusals = 1000;
  REQUIRE(change_to(2) == 1);
  REQUIRE(change_to(3) == 1);
  model->refusals = 0;
  driver.advance_clock(1ms);
  REQUIRE(model->changes.size() == 2);
  CHECK(model->changes[1].value == 3);
  CHECK(model->changes[1].version > model->changes[0].version);
}

TEST_CASE("A session that another has swallowed leaves its read model") {
  const auto model = std::make_shared<Notebook<mr::WindowKey<Text>, mr::WindowValue<std::int64_t>>>();
  mr::Topology topology;
  topology.stream<Text>("in", timed())
      .group_by_key()
      .window(mr::session(10ms).allowed_lateness(1s))
      .emit_updates()
      .count("visits")
      .into("copy", model);
  mr::TestDriver driver(topology);
  for (const int time : {0, 16, 8}) {
    driver.input<Text>("in").pipe("k", "", at(time));
    driver.advance_clock(1ms);
  }
  driver.end_input();
  std::map<mr::Time, std::int64_t> rows;
  for (const auto& change : model->changes)
    change.value ? void(rows[change.key.window_start] = change.value->value)
                 : void(rows.erase(change.key.window_start));
  CHECK(rows == std::map<mr::Time, std::int64_t>{{mr::Time(), 3}});
  CHECK(std::ranges::any_of(model->changes, [](const auto& change) { return !change.value; }));
}
