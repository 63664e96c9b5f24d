// Measures the write-back cache: an update that hits the cache, a commit, and an update that must read from RocksDB.
#include <benchmark/benchmark.h>

#include <millrace/state/rocks_backends.hpp>
#include <millrace/state/store.hpp>

namespace {

using namespace millrace::detail;

struct Counts {
  explicit Counts(std::int64_t size) {
    for (std::int64_t key = 0; key < size; ++key) keys.push_back("cust-" + std::to_string(key * 7919 % size));
  }

  void update_all() {
    for (const std::string& key : keys) ++*static_cast<std::int64_t*>(store.update(key).object());
  }
  void commit() {
    Changes changes;
    store.collect(changes);
    backend->write(changes);
  }

  std::vector<std::string> keys;
  RocksBackends backends{std::nullopt, std::size_t{64} << 20};
  std::unique_ptr<StateBackend> backend = backends.open("bench");
  CacheBudget budget{.limit = std::size_t{1} << 30};
  Store store{"counts", object_type<std::int64_t>(), *backend, budget};
};

void cache_hit(benchmark::State& state) {
  Counts counts(state.range());
  counts.update_all();
  while (state.KeepRunningBatch(state.range())) counts.update_all();
}

void cache_hit_and_commit(benchmark::State& state) {
  Counts counts(state.range());
  while (state.KeepRunningBatch(state.range())) {
    counts.update_all();
    counts.commit();
  }
}

void cache_miss_and_commit(benchmark::State& state) {
  Counts counts(state.range());
  while (state.KeepRunningBatch(state.range())) {
    counts.update_all();
    counts.commit();
    counts.store.shrink(0);
  }
}

}  // namespace

BENCHMARK(cache_hit)->Arg(10'000)->Arg(1'000'000);
BENCHMARK(cache_hit_and_commit)->Arg(10'000);
BENCHMARK(cache_miss_and_commit)->Arg(10'000);
