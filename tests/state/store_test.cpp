#include <map>
#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <millrace/connectors/memory/memory_backends.hpp>
#include <millrace/core/temporary_directory.hpp>
#include <millrace/state/rocks_backends.hpp>
#include <millrace/state/store.hpp>

#include "support/process.hpp"

using namespace millrace::detail;
using Catch::Matchers::ContainsSubstring;

namespace {

using Contents = std::map<std::string, std::string>;

std::string& text_of(Entry& entry) { return *static_cast<std::string*>(entry.object()); }

Contents scanned(Store& store, const std::string& from, std::size_t prefix_size) {
  Contents found;
  for (Store::Cursor cursor = store.scan(from, prefix_size); cursor.entry() != nullptr; cursor.next()) {
    REQUIRE((found.empty() || found.rbegin()->first < cursor.entry()->key()));
    found.emplace(cursor.entry()->key(), text_of(*cursor.entry()));
  }
  return found;
}

std::size_t commit(Store& store, StateBackend& backend) {
  Changes changes;
  store.collect(changes);
  backend.write(changes);
  std::size_t count = 0;
  changes.for_each([&](auto, auto) { ++count; });
  return count;
}

void agree_with_a_map(StateBackends& backends, unsigned seed, std::size_t tail_size) {
  std::mt19937 random(seed);
  const auto backend = backends.open("task-" + std::to_string(seed));
  Changes neighbours;
  for (const char* key : {"o", "q"}) neighbours.add(key, "another store's");
  backend->write(neighbours);
  CacheBudget budget{.limit = random() % 4000};
  std::optional<Store> store(std::in_place, "p", object_type<std::string>(), *backend, budget, Store::Keep::hot,
                             tail_size);
  Contents model;
  for (int step = 0; step < 2000; ++step) {
    const std::string key{"\0a\xff"[random() % 3], static_cast<char>(random() % 8 * 36)};
    const auto choice = random() % 20;
    if (choice < 8) {
      text_of(store->update(key)) += 'x';
      model[key] += 'x';
    } else if (choice < 14) {
      Entry* entry = store->find(key);
      REQUIRE((entry != nullptr ? text_of(*entry) : "") == (model.contains(key) ? model[key] : ""));
      if (entry != nullptr && choice < 12) store->erase(*entry);
      if (choice < 12) model.erase(key);
    } else if (choice < 17) {
      const std::size_t prefix_size = tail_size == 0 ? random() % 2 : key.size() - tail_size;
      Contents expected(model.lower_bound(key), model.end());
      std::erase_if(expected, [&](const auto& entry) { return !entry.first.starts_with(key.substr(0, prefix_size)); });
      REQUIRE(scanned(*store, key, prefix_size) == expected);
    } else {
      commit(*store, *backend);
      if (choice == 18) store->shrink(static_cast<double>(random() % 3) / 3);
      if (choice == 19) store.emplace("p", object_type<std::string>(), *backend, budget, Store::Keep::hot, tail_size);
    }
  }
  store.reset();
  CHECK(budget.used == 0);
}

}  // namespace

TEST_CASE("A store agrees with a map through commits, evictions and reopenings") {
  MemoryBackends memory;
  const TemporaryDirectory directory;
  RocksBackends rocks(directory.path(), 8 << 20);
  for (unsigned seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    agree_with_a_map(memory, seed, seed % 2);
    agree_with_a_map(rocks, seed, seed % 2);
  }
}

TEST_CASE("A store beyond its cache finds every key that it has, and seldom reads the disk for the others") {
  const bool by_group = GENERATE(false, true);
  CAPTURE(by_group);
  MemoryBackends backends;
  const auto backend = backends.open("task");
  CacheBudget budget{.limit = 256 << 10};
  Store store("p", object_type<std::monostate>(), *backend, budget, Store::Keep::cold);
  if (by_group) store.filter_by_group();
  const auto key_of = [](std::uint64_t number, std::int64_t place) {
    std::string key;
    for (const auto part : {static_cast<std::int64_t>(number * 0x9e3779b97f4a7c15), place})
      wire::append_sortable(part, key);
    return key;
  };
  const auto has = [&](std::uint64_t number) {
    return (by_group ? store.scan_group(key_of(number, 0)).entry() : store.find(key_of(number, 2))) != nullptr;
  };
  constexpr std::uint64_t count = 20'000;
  for (std::uint64_t number = 0; number < count; ++number) {
    REQUIRE_FALSE(has(number));
    for (const std::int64_t place : {1, 2}) store.put(key_of(number, place));
    if (number % 100 == 99) commit(store, *backend);
  }
  CHECK(backends.reads() < count / 5);
  for (std::uint64_t number = 0; number < count; ++number) REQUIRE(has(number));

  const std::size_t with_filters = budget.pinned;
  commit(store, *backend);
  for (std::uint64_t lookup = 0; lookup < 5 * count; ++lookup) REQUIRE_FALSE(has(count));
  CHECK(budget.pinned < with_filters / 10);
}

TEST_CASE("A store writes only what is dirty, and looks up no key beyond those that it let go") {
  MemoryBackends backends;
  const auto backend = backends.open("task");
  CacheBudget budget{.limit = 1 << 20};
  Store store("p", object_type<std::string>(), *backend, budget);
  for (const char* key : {"a", "b", "c"}) store.update(key);
  store.erase(store.update("fleeting"));
  CHECK(commit(store, *backend) == 3);
  store.update("b");
  CHECK(commit(store, *backend) == 1);

  store.shrink(0);
  CHECK(budget.used == 0);
  const std::size_t reads = backends.reads();
  store.update("d");
  CHECK(backends.reads() == reads);
  CHECK(store.find("c") != nullptr);
  CHECK(backends.reads() == reads + 1);
}

TEST_CASE("A store opens without reading all of its disk, and stops looking keys up once commits have") {
  MemoryBackends backends;
  const auto backend = backends.open("task");
  CacheBudget budget{.limit = 10 << 20};
  std::optional<Store> store(std::in_place, "p", object_type<std::string>(), *backend, budget);
  for (int key = 1000; key < 5000; ++key) text_of(store->update(std::to_string(key))) = "old";
  commit(*store, *backend);
  const std::size_t whole = budget.used;

  store.emplace("p", object_type<std::string>(), *backend, budget);
  CHECK(budget.used < whole / 4);
  store->erase(*store->find("1600"));
  text_of(store->update("1601")) = "new";
  for (int round = 0; round < 10; ++round) commit(*store, *backend);

  const std::size_t reads = backends.reads();
  CHECK(store->find("1600") == nullptr);
  CHECK(text_of(*store->find("1601")) == "new");
  CHECK(scanned(*store, "", 0).size() == 3999);
  CHECK(backends.reads() == reads);
}

TEST_CASE("A store that lets entries go while it warms up still finds them") {
  MemoryBackends backends;
  const auto backend = backends.open("task");
  CacheBudget budget{.limit = 10 << 20};
  std::optional<Store> store(std::in_place, "p", object_type<std::string>(), *backend, budget);
  for (int key = 1000; key < 3000; ++key) store->update(std::to_string(key));
  commit(*store, *backend);
  store.emplace("p", object_type<std::string>(), *backend, budget);
  store->shrink(0);
  for (int round = 0; round < 10; ++round) commit(*store, *backend);
  CHECK(scanned(*store, "", 0).size() == 2000);
}

TEST_CASE("An object that grows in place is charged to the budget") {
  MemoryBackends backends;
  const auto backend = backends.open("task");
  CacheBudget budget{.limit = 100'000};
  Store store("p", object_type<std::string>(), *backend, budget);
  int updates = 0;
  for (; !budget.exceeded() && updates < 1000; ++updates) text_of(store.update("key")).append(1000, 'x');
  CHECK(updates > 25);
  CHECK(updates < 200);
}

TEST_CASE("A state directory keeps its data, takes one process at a time, and is cleared if it is corrupt") {
  const TemporaryDirectory directory;
  {
    RocksBackends backends(directory.path(), 8 << 20);
    Changes changes;
    changes.add("key", "value");
    backends.open("task")->write(changes);
    CHECK_THROWS_WITH(RocksBackends(directory.path(), 8 << 20), ContainsSubstring("in use by another process"));
  }
  RocksBackends backends(directory.path(), 8 << 20);
  CHECK(backends.open("task")->get("key") == "value");
  write_file(directory.path() / "task" / "CURRENT", "nonsense");
  CHECK(backends.open("task")->get("key") == std::nullopt);
}
