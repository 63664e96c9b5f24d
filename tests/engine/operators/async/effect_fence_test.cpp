#include <algorithm>
#include <set>
#include <stdexcept>
#include <utility>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/harness.hpp"

namespace {

using Count = mr::WindowResult<std::string, std::int64_t>;

// Records the effects, and fails those that are named in `failing`.
struct Mailbox {
  void take(const std::string& text, const mr::Attempt& attempt) {
    if (failing.contains(text)) throw std::runtime_error("no answer");
    if (refused.contains(text)) throw mr::PermanentFailure("no");
    texts.push_back(text);
    keys.push_back(attempt.idempotency_key);
  }
  void add_to(const mr::Stream<std::string, std::string>& stream) {
    stream.effect("mail", [this](const std::string& text, const mr::Attempt& attempt) { take(text, attempt); });
  }
  Lines fired() {
    std::ranges::sort(texts);
    return std::exchange(texts, {});
  }

  Lines texts;
  Lines keys;
  std::set<std::string> failing;
  std::set<std::string> refused;
};

struct Mailer : Harness {
  explicit Mailer(const mr::Topology& topology, std::int32_t partitions = 1) : Harness(topology, partitions) {
    settings.operators.of<mr::detail::AsyncSettings>().calls_inline = true;
  }
  // Leaves that partition of the source unread. With -1, all partitions are read.
  void stall(std::int32_t stalled) {
    log.fetch_limit = [stalled](const std::string& topic, std::int32_t partition) {
      return topic == "in" && partition == stalled ? 0 : 100;
    };
  }
};

std::string sample_text(const Sample& sample) {
  return sample.key + "@" + std::to_string(mr::detail::millis(sample.time));
}

std::string count_text(const Count& count) {
  return spell(count.key, mr::detail::millis(count.start), mr::detail::millis(count.end), count.final,
               std::to_string(count.value));
}

// Pairs the samples whose amount is 1 with those whose amount is 2.
mr::Stream<std::string, std::string> paired(const Samples& all) {
  const auto side = [&](std::int64_t amount, const char* name) {
    return all.filter([amount](const Sample& sample) { return sample.amount == amount; }).repartition(name);
  };
  const auto both = [](const Sample& left, const std::optional<Sample>& right) {
    return sample_text(left) + (right ? "+" + sample_text(*right) : "");
  };
  return side(1, "left").left_join("pairs", side(2, "right"), mr::within(10ms), both);
}

mr::Stream<std::string, std::string> without_copies(mr::Topology& topology) {
  return samples(topology).deduplicate("seen", 10ms, &Sample::key).map_values(&Sample::key);
}

}  // namespace

TEST_CASE("A ledger that release 0.1.0 has written keeps its effects off") {
  using namespace std::string_literals;
  // Of three records, the second awaited a retry when the application was reset.
  const std::string page =
      "\x01\x01\x0f\x05\xbc\xdd\x74\x55\x81\x92\x99\x47\xe4\x81\x15\x2b\x07\x07\x0c\x01\x04\x02\x69\x6e\x0f\x02\xe0"
      "\x6a\x38\x37\x04\x01\x31\x3b\x4c\x25\x71\x0a\x01\x02\x06\x86\x43\x15\xd0\x0a\x00\xec\x8e\xe8\x61\x0a\x01"
      "\x0d\x02\x0d\x04\x04\x02\x69\x6e\x02\x00\x02\x02\x04\x00\x0f\x02\xb8\x40\x8a\x2c\x02\x02\x9c\x88\x47\xd3\x01"s;
  Mailbox mailbox;
  mr::Topology topology;
  mailbox.add_to(samples(topology).map(sample_text));
  Mailer mailer(topology);
  mailer.log.create(mailer.plan().ledger_topic(), 1);
  mailer.log.append(mailer.plan().ledger_topic(), {"mail", page});
  for (const char* key : {"A", "B", "C", "D"}) mailer.put(key, 1);
  mailer.reset();
  mailer.settle();
  CHECK(mailbox.fired() == Lines{"B@1", "D@1"});
}

TEST_CASE("A pair fires although each of its records had been read before another reset") {
  Mailbox mail;
  mr::Topology topology;
  mail.add_to(paired(samples(topology)));
  Mailer harness(topology, 2);
  harness.put(0, "A", 1, 1);
  harness.put(1, "A", 2, 2);
  for (const int stalled : {0, 1}) {
    harness.stall(stalled);
    harness.settle();
    harness.reset();
  }
  CHECK(mail.fired().empty());
  harness.stall(-1);
  harness.settle();
  CHECK(mail.fired() == Lines{"A@1+A@2"});
  harness.reset();
  harness.settle();
  CHECK(mail.fired().empty());
}

TEST_CASE("Pairs that were ahead of the watermark do not fire again behind a join and a queue") {
  Mailbox mail;
  mr::Topology topology;
  mail.add_to(paired(samples(topology).in_time_order("order")));
  Mailer harness(topology);
  harness.put(0, "A", 1, 1);
  harness.put(0, "A", 2, 2);
  harness.put(0, "alone", 5, 1);
  harness.settle();
  CHECK(mail.fired() == Lines{"A@1+A@2"});
  harness.reset();
  harness.put(0, "end", 100, 0);
  harness.settle();
  CHECK(mail.fired() == Lines{"alone@5"});
}

TEST_CASE("The results of a task that was ahead of the others do not fire again after a reset") {
  const bool one_is_dead = GENERATE(false, true);
  Mailbox mail;
  if (one_is_dead) mail.refused = {"B[0,10)=1"};
  mr::Topology topology;
  const auto counts = windows(samples(topology), mr::tumbling(10ms)).count("counts");
  mail.add_to(counts.to_stream().map_values(count_text).repartition("together"));
  Mailer harness(topology, 2);
  harness.put(0, "A", 1);
  harness.put(0, "B", 2);
  harness.put(0, "A", 11);
  harness.settle();
  CHECK(mail.fired() == (one_is_dead ? Lines{"A[0,10)=1"} : Lines{"A[0,10)=1", "B[0,10)=1"}));
  mail.refused.clear();
  harness.reset();
  harness.put(0, "A", 21);
  harness.settle();
  CHECK(mail.fired() == Lines{"A[10,20)=1"});
  CHECK(harness.resend() == (one_is_dead ? 1 : 0));
}

TEST_CASE("Only the result that awaited a retry fires after its store is renamed") {
  const bool renamed_first = GENERATE(false, true);
  Mailbox mail;
  const auto counting = [&](const char* store) {
    mr::Topology topology;
    mail.add_to(windows(samples(topology), mr::tumbling(10ms)).count(store).to_stream().map_values(count_text));
    return topology;
  };
  mail.failing = {"A[0,10)=1"};
  Mailer harness(counting("counts"));
  for (const auto& [key, time] : {std::pair("A", 1), {"B", 2}, {"B", 12}, {"B", 22}}) harness.put(key, time);
  harness.settle();
  CHECK(mail.fired() == Lines{"B[0,10)=1", "B[10,20)=1"});
  if (!renamed_first) harness.reset();
  harness.upgrade(counting("renamed"));
  harness.reset();
  mail.failing.clear();
  harness.settle();
  CHECK(mail.fired() == Lines{"A[0,10)=1"});
}

TEST_CASE("An effect behind a queue in time order goes by offsets, whatever its watermark was") {
  Mailbox mail;
  const auto mailing = [&](bool ordered) {
    mr::Topology topology;
    const Samples all = samples(topology);
    mail.add_to((ordered ? all.in_time_order("order") : all).map_values(sample_text));
    return topology;
  };
  Mailer harness(mailing(false));
  for (const int time : {1, 2}) harness.put("A", time);
  harness.settle();
  CHECK(mail.fired() == Lines{"A@1", "A@2"});
  harness.upgrade(mailing(true));
  harness.reset();
  for (const int time : {3, 4}) harness.put("A", time);
  harness.settle();
  CHECK(mail.fired() == Lines{"A@3"});
}

TEST_CASE("An event does not fire again when a copy that was unread passes first after a reset") {
  const int resets = GENERATE(1, 2);
  Mailbox mail;
  mr::Topology topology;
  mail.add_to(without_copies(topology));
  Mailer harness(topology, 2);
  harness.put(0, "event", 1);
  harness.settle();
  CHECK(mail.fired() == Lines{"event"});
  harness.put(1, "event", 2);
  harness.stall(0);
  for (int reset = 0; reset < resets; ++reset) {
    harness.reset();
    harness.settle();
  }
  harness.stall(-1);
  harness.settle();
  CHECK(mail.fired().empty());

  harness.put(1, "event", 50);  // Its id has expired, so this is another event.
  harness.settle();
  CHECK(mail.fired() == Lines{"event"});
}

TEST_CASE("An event that awaited a retry fires, under its old key, when another copy passes first after a reset") {
  const bool id_has_expired = GENERATE(false, true);
  Mailbox mail;
  mail.failing = {"event"};
  mr::Topology topology;
  mail.add_to(without_copies(topology));
  Mailer harness(topology, 2);
  for (const int partition : {0, 1}) {
    harness.put(partition, "event", 1);
    harness.settle();
  }
  if (id_has_expired) {
    for (const int partition : {0, 1}) harness.put(partition, "later", 100);
    harness.settle();
    CHECK(mail.fired() == Lines{"later"});
  }
  harness.reset();
  mail.failing.clear();
  for (const int stalled : {0, -1}) {
    harness.stall(stalled);
    harness.settle();
  }
  REQUIRE(mail.fired() == Lines{"event"});
  CHECK(mail.keys.back() == "mail:in:0:0");
}

TEST_CASE("A reset is refused where an effect gets window results but its watermark never moves") {
  Mailbox mail;
  mr::Topology topology;
  const auto counts = windows(samples(topology), mr::tumbling(10ms)).count("counts").to_stream().map_values(count_text);
  mail.add_to(counts.merge(topology.stream<std::string>("notes")));
  Mailer harness(topology);
  for (const int time : {1, 11}) harness.put("A", time);
  harness.settle();
  CHECK(mail.fired() == Lines{"A[0,10)=1"});
  CHECK_THROWS_WITH(harness.reset(), Catch::Matchers::ContainsSubstring("--effects-from"));
}
