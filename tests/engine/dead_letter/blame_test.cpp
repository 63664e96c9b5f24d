#include <cerrno>
#include <functional>
#include <new>
#include <stdexcept>
#include <system_error>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <millrace/state/store.hpp>

#include "support/harness.hpp"

namespace blame {

/// A stored value whose codec can be made to fail.
struct Tally {
  static inline bool unreadable = false;
  std::string marks;
};

}  // namespace blame

template <>
struct millrace::CodecOf<blame::Tally> {
  static std::string encode(const blame::Tally& tally) { return tally.marks; }
  static blame::Tally decode(std::string_view bytes) {
    if (blame::Tally::unreadable) throw std::runtime_error("a bug in the codec");
    return {std::string(bytes)};
  }
};

namespace {

using Catch::Matchers::ContainsSubstring;

int times_logged(const Harness& harness, const std::string& text) {
  int count = 0;
  for (auto at = harness.logged().find(text); at != std::string::npos; at = harness.logged().find(text, at + 1))
    ++count;
  return count;
}

}  // namespace

TEST_CASE("An entry that cannot be read is not kept half-read") {
  using namespace mr::detail;
  MemoryBackends backends;
  const auto backend = backends.open("task");
  CacheBudget budget{.limit = 1 << 20};
  Store store(std::string("tallies\0v", 9), object_type<blame::Tally>(), *backend, budget, Store::Keep::cold);
  store.update("k").as<blame::Tally>().marks = "real";
  Changes changes;
  store.collect(changes);
  backend->write(changes);

  blame::Tally::unreadable = true;
  CHECK_THROWS_AS(store.update("k"), SystemFault);
  CHECK_THROWS_WITH(store.scan(""), ContainsSubstring("store 'tallies'") && ContainsSubstring("a bug in the codec"));
  blame::Tally::unreadable = false;
  CHECK(store.update("k").as<blame::Tally>().marks == "real");
}

TEST_CASE("State that cannot be read stops the run, and makes no dead letter of a good record") {
  mr::Topology topology;
  samples(topology)
      .group_by_key()
      .aggregate("tallies", blame::Tally(), [](blame::Tally& tally, const Sample&) { tally.marks += '|'; })
      .to("out");
  Harness harness(topology);
  harness.on_bad_record(mr::OnBadRecord::dead_letter);
  harness.settings.cache_bytes = 1;
  harness.put("A", 1);
  harness.settle();

  blame::Tally::unreadable = true;
  harness.put("A", 2);
  CHECK_THROWS_AS(harness.settle(), mr::detail::SystemFault);
  blame::Tally::unreadable = false;
  harness.crash(Harness::Disk::kept);
  harness.settle();
  CHECK(harness.values("in.dlt").empty());
  CHECK(harness.values() == Lines{"|", "||"});
}

TEST_CASE("A fault of the system stops the run wherever it strikes, and the record is read again") {
  enum Where { decoder, key, step, repartition, queue, effect };
  enum What { memory, disk_space, query };
  const Where where = GENERATE(decoder, key, step, repartition, queue, effect);
  const What what = GENERATE(memory, disk_space, query);
  const mr::OnBadRecord policy = GENERATE(mr::OnBadRecord::skip, mr::OnBadRecord::dead_letter);
  CAPTURE(where, what, policy);
  bool failing = true;
  const auto strike = [&](Where here) {
    if (!failing || here != where) return;
    // An effect treats the other faults as reasons to retry, so it always runs out of memory here.
    if (what == memory || where == effect) throw std::bad_alloc();
    if (what == disk_space) throw std::system_error(ENOSPC, std::generic_category());
    throw mr::Unavailable("the store is moving");
  };
  const auto text_at = [&](Where here) {
    return [&strike, here](std::string_view text) {
      strike(here);
      return std::string(text);
    };
  };
  const auto peek_at = [&](Where here) { return [&strike, here](const std::string&) { strike(here); }; };
  mr::SourceOptions<std::string, std::string> options{.max_delay = 0ms, .idle_timeout = mr::never};
  options.codec = mr::custom_codec<std::string>([](const std::string& text) { return text; }, text_at(decoder));
  options.key = [key_of = text_at(key)](const std::string& text) { return key_of(text); };
  mr::Topology topology;
  topology.stream<std::string>("in", options)
      .peek(peek_at(step))
      .repartition("shuffle")
      .peek(peek_at(repartition))
      .in_time_order("order")
      .peek(peek_at(queue))
      .effect("mail", peek_at(effect), {.retries = {}})
      .to("out");
  Harness harness(topology);
  harness.settings.operators.of<mr::detail::AsyncSettings>().calls_inline = true;
  harness.on_bad_record(policy);
  for (const char* text : {"first", "holds the queue"}) {
    harness.put_raw("k", text);
    harness.clock.time += 1s;
  }
  CHECK_THROWS_AS(harness.settle(), mr::detail::SystemFault);
  failing = false;
  harness.crash(Harness::Disk::kept);
  harness.settle();
  CHECK(harness.values("in.dlt").empty());
  CHECK(harness.values() == Lines{"first"});
}

TEST_CASE("A system call that fails over a record's contents still makes a dead letter") {
  mr::Topology topology;
  samples(topology).peek([](const Sample&) { throw std::system_error(ENOENT, std::generic_category()); });
  Harness harness(topology);
  harness.on_bad_record(mr::OnBadRecord::dead_letter);
  harness.put("A", 1);
  harness.settle();
  CHECK(harness.values("in.dlt").size() == 1);
}

TEST_CASE("A worker keeps undo logs only while records throw, and longer each time that they come back") {
  mr::Topology topology;
  samples(topology)
      .peek([](const Sample& sample) {
        if (sample.key == "throws") throw std::runtime_error("a bug");
      })
      .to("out");
  Harness harness(topology);
  harness.on_bad_record(mr::OnBadRecord::dead_letter);
  // Only a worker that sets no savepoints rolls back to its last commit.
  const auto returns_after = [&](mr::Duration quiet) {
    harness.put_raw("k", "not JSON");
    harness.put("fine", 1);
    harness.wait(quiet);
    harness.put("throws", 1);
    harness.settle();
    return times_logged(harness, "going back to the last commit");
  };
  CHECK(returns_after(0s) == 1);
  CHECK(returns_after(40s) == 1);
  CHECK(returns_after(40s) == 1);
  CHECK(returns_after(70s) == 2);
  CHECK(returns_after(70s) == 2);
  CHECK(returns_after(130s) == 3);
  CHECK(harness.values().size() == 6);
  CHECK(harness.values("in.dlt").size() == 12);
}

TEST_CASE("A large record that fails beyond its source can be sent back, or else stops the run") {
  const std::size_t size = GENERATE(std::size_t{8} << 20, std::size_t{13} << 20);
  std::size_t mailed = 0;
  bool broken = true;
  mr::Topology topology;
  samples(topology)
      .map_values([&](const Sample&) { return std::string(size, 'x'); })
      .effect("mail", [&](const std::string& text) {
        if (broken) throw mr::PermanentFailure("no");
        mailed = text.size();
      });
  Harness harness(topology);
  harness.settings.operators.of<mr::detail::AsyncSettings>().calls_inline = true;
  harness.put("A", 1);
  const bool fits = size / 3 * 4 < mr::detail::max_record_bytes;
  if (fits) {
    harness.settle();
    CHECK(harness.resend() == 1);
  } else {
    CHECK_THROWS_WITH(harness.settle(), ContainsSubstring("does not fit topic 'in.dlt'"));
    harness.crash(Harness::Disk::kept);
  }
  broken = false;
  harness.settle();
  CHECK(mailed == size);
}
