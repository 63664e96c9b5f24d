#include <filesystem>
#include <map>
#include <random>
#include <thread>

#include <catch2/catch_test_macros.hpp>

#include <millrace/core/temporary_directory.hpp>
#include <millrace/state/rocks_backends.hpp>
#include <millrace/state/sorted_changes.hpp>

using namespace millrace::detail;
using namespace std::string_literals;

namespace {

using Entries = std::map<std::string, std::string>;

Entries walked(const std::unique_ptr<StateBackend::Cursor>& cursor) {
  Entries found;
  for (; cursor->valid(); cursor->next()) found.emplace(cursor->key(), cursor->value());
  return found;
}

// Returns a random key, either in a part whose groups are filtered or in a part whose groups are not.
std::string grouped_key(std::mt19937& random) {
  std::string key = "store\0"s + "sw"[random() % 2] + std::to_string(random() % 5000) + '.';
  wire::append_sortable(static_cast<std::int64_t>(random() % 4), key);
  return key;
}

Changes random_changes(std::mt19937& random, std::size_t count, Entries& model) {
  Changes changes;
  while (changes.size() < count) {
    const std::string key = grouped_key(random);
    if (random() % 3 == 0) {
      changes.add(key, std::nullopt);
      model.erase(key);
    } else {
      changes.add(key, model[key] = std::to_string(random()) + std::string(100, 'x'));
    }
  }
  return changes;
}

}  // namespace

TEST_CASE("Sorted changes are the last of each key, in the order of their bytes") {
  using Change = std::pair<std::string, std::optional<std::string>>;
  std::mt19937 random(1);
  Changes changes;
  std::map<std::string, std::optional<std::string>> model;
  for (int number = 0; number < 5000; ++number) {
    std::string key(random() % 18, '\0');
    for (std::size_t added = random() % 4; added > 0; --added) key += "\0\x07\xff"[random() % 3];
    changes.add(key, model[key] = number % 5 == 0 ? std::nullopt : std::optional(std::to_string(number)));
  }
  std::vector<Change> sorted;
  SortedChanges(changes).for_each([&](auto key, auto value) { sorted.emplace_back(key, value); });
  CHECK(sorted == std::vector<Change>(model.begin(), model.end()));
}

TEST_CASE("A disk agrees with a map through writes and loads of every size, and reopenings") {
  const TemporaryDirectory directory;
  RocksBackends backends(directory.path(), 4 << 20);
  std::unique_ptr<StateBackend> backend = backends.open("task");
  std::mt19937 random(2);
  Entries model;
  for (int step = 0; step < 150; ++step) {
    CAPTURE(step);
    const Changes changes = random_changes(random, std::array<std::size_t, 3>{10, 1000, 8000}[random() % 3], model);
    random() % 3 == 0 ? backend->write(changes) : backend->load(changes);
    const auto choice = random() % 12;
    if (choice == 0) {
      backend.reset();
      backend = backends.open("task");
    } else if (choice == 1) {
      REQUIRE(walked(backend->scan("store", "store")) == model);
    } else if (choice == 2) {
      REQUIRE(backend->last_key("store") == model.rbegin()->first);
    } else if (choice == 3 && step < 50) {
      backend->clear();
      model.clear();
    }
    for (int look = 0; look < 200 && choice >= 8; ++look) {
      const std::string key = grouped_key(random);
      if (choice == 8) REQUIRE(backend->get(key) == (model.contains(key) ? std::optional(model[key]) : std::nullopt));
      const Entries group(model.lower_bound(key), model.lower_bound(after_prefix(group_of(key))));
      REQUIRE(walked(backend->scan_group(key)) == group);
    }
  }
}

TEST_CASE("A crash never keeps a large write and undoes a small one before it") {
  const TemporaryDirectory directory;
  RocksBackends backends(directory.path(), 64 << 20);
  const auto backend = backends.open("task");
  Changes small;
  small.add("earlier", "value");
  backend->write(small);
  Changes large;
  large.add("later", std::string(1 << 20, 'x'));
  backend->write(large);

  std::filesystem::copy(directory.path() / "task", directory.path() / "crashed");
  const auto crashed = backends.open("crashed");
  CHECK(crashed->get("later").has_value());
  CHECK(crashed->get("earlier") == "value");
}

TEST_CASE("Threads fill, close and reopen disks that share a small budget") {
  const TemporaryDirectory directory;
  RocksBackends backends(directory.path(), 1 << 20);
  std::array<Entries, 3> models;
  {
    std::vector<std::jthread> threads;
    threads.reserve(models.size());
    for (unsigned number = 0; number < models.size(); ++number) {
      threads.emplace_back([&, number] {
        std::mt19937 random(number);
        for (int opening = 0; opening < 3; ++opening) {
          const auto backend = backends.open(std::to_string(number));
          for (int step = 0; step < 10; ++step) backend->load(random_changes(random, 500, models.at(number)));
        }
      });
    }
  }
  for (unsigned number = 0; number < models.size(); ++number) {
    CHECK(walked(backends.open(std::to_string(number))->scan("", "")) == models.at(number));
  }
}

TEST_CASE("A disk with little state holds one file descriptor") {
  const auto descriptors = [] { return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}); };
  const TemporaryDirectory directory;
  RocksBackends backends(directory.path(), 8 << 20);
  const auto before = descriptors();
  std::vector<std::unique_ptr<StateBackend>> opened(10);
  for (std::size_t task = 0; task < opened.size(); ++task) {
    opened[task] = backends.open(std::to_string(task));
    for (const char* key : {"a", "b", "c"}) {
      Changes changes;
      changes.add(key, "value");
      opened[task]->write(changes);
      opened[task]->sync();
    }
    CHECK(opened[task]->get("a") == "value");
  }
  CHECK(descriptors() - before == std::ssize(opened));
}
