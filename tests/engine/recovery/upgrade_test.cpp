// Tests what happens to state when the next version of a program renames a member, or states another meaning.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <millrace/engine/recovery/member_changes.hpp>

#include "support/harness.hpp"

using Catch::Matchers::ContainsSubstring;

// Versions of an accumulator.
namespace versions {

struct Original {
  std::int64_t total = 0;
};
struct Renamed {
  std::int64_t cents = 0;
};
struct Aliased {
  std::int64_t cents = 0;
};
struct Both {
  std::int64_t total = 0;
  std::int64_t cents = 0;
};
struct AliasedReal {
  double cents = 0;
};

// Versions of an accumulator that contains other structs.
struct Outer {
  std::vector<Original> items;
};
struct InnerRenamed {
  std::vector<Renamed> items;
};
struct OuterRenamed {
  std::vector<Both> lines;
};
struct AllAliased {
  std::vector<Aliased> lines;
};
struct Replaced {
  std::vector<std::string> names;
};

}  // namespace versions

BOOST_HANA_ADAPT_STRUCT(versions::Original, total);
BOOST_HANA_ADAPT_STRUCT(versions::Renamed, cents);
BOOST_HANA_ADAPT_STRUCT(versions::Aliased, cents);
BOOST_HANA_ADAPT_STRUCT(versions::Both, total, cents);
BOOST_HANA_ADAPT_STRUCT(versions::AliasedReal, cents);
BOOST_HANA_ADAPT_STRUCT(versions::Outer, items);
BOOST_HANA_ADAPT_STRUCT(versions::InnerRenamed, items);
BOOST_HANA_ADAPT_STRUCT(versions::OuterRenamed, lines);
BOOST_HANA_ADAPT_STRUCT(versions::AllAliased, lines);
BOOST_HANA_ADAPT_STRUCT(versions::Replaced, names);

template <>
inline constexpr auto mr::field_rules<versions::Aliased> = std::tuple{mr::aliased(&versions::Aliased::cents, "total")};
template <>
inline constexpr auto mr::field_rules<versions::AliasedReal> =
    std::tuple{mr::aliased(&versions::AliasedReal::cents, "total")};
template <>
inline constexpr auto mr::field_rules<versions::AllAliased> =
    std::tuple{mr::aliased(&versions::AllAliased::lines, "items")};

namespace versions {
namespace {

using namespace mr::detail;

template <class A, class Member>
mr::Topology summing(Member A::* member, A initial = {}) {
  mr::Topology topology;
  const auto add = [member](A& all, const Sample& sample) { all.*member += static_cast<Member>(sample.amount); };
  windows(samples(topology), mr::tumbling(10ms)).aggregate("sums", initial, add).to("out");
  return topology;
}

// The same job without a window. The values pass through a repartition topic and a queue.
template <class A>
mr::Topology queueing(std::int64_t A::* member) {
  mr::Topology topology;
  const auto convert = [member](const Sample& sample) {
    A value;
    value.*member = sample.amount;
    return value;
  };
  samples(topology).map(convert).repartition("all").group_by_key().in_time_order().sum("sums", member).to("out");
  return topology;
}

mr::Topology counting(const std::function<void(mr::Topology&)>& state_meaning) {
  mr::Topology topology;
  state_meaning(topology);
  const SampleWindows all = windows(samples(topology), mr::tumbling(10ms), true);
  all.count("counts").to("out");
  all.count("other").to("other");
  return topology;
}

mr::Topology keyed_by(const std::string& field, const Lines& stores = {}) {
  return counting([&](mr::Topology& topology) { topology.meaning("key", field, stores); });
}

// Runs each version in turn, the first with a record. Returns the first error.
std::string refusal(std::initializer_list<mr::Topology> all) {
  Harness harness(*all.begin());
  harness.put("A", 1);
  try {
    for (const mr::Topology& version : all) {
      harness.upgrade(version);
      harness.settle();
    }
  } catch (const mr::Error& error) {
    return error.what();
  }
  return {};
}

// The result of a window that gets 5 under one version and 7 under the next.
std::string result_across(const mr::Topology& first, const mr::Topology& second) {
  Harness harness(first);
  harness.put(0, "A", 1, 5);
  harness.settle();
  harness.upgrade(second);
  harness.put(0, "A", 2, 7);
  harness.put("B", 10);
  harness.settle();
  return harness.values().at(0);
}

template <class Old, class New>
std::string loss() {
  const StoreDescription old = describe_store("s", {"rows"}, type_of<int>(), {&type_of<Old>()});
  return lost_member({.kinds = old.kinds}, describe_store("s", {"rows"}, type_of<int>(), {&type_of<New>()}));
}

template <class New, class Old>
New reread(const Old& old) {
  std::string bytes;
  append_stored(type_of<Old>(), &old, bytes);
  New read;
  read_stored(type_of<New>(), bytes, &read);
  return read;
}

}  // namespace

TEST_CASE("A renamed member keeps its state through an alias") {
  CHECK_THAT(result_across(summing(&Original::total), summing(&Aliased::cents)), ContainsSubstring(R"({"cents":12})"));
  CHECK(reread<AllAliased>(Outer{{{5}}}).lines.at(0).cents == 5);
  CHECK(reread<Aliased>(Both{.total = 1, .cents = 2}).cents == 2);
  CHECK_THAT(refusal({summing(&Original::total), summing(&AliasedReal::cents)}),
             ContainsSubstring("accumulator.total as integer"));
}

TEST_CASE("A member that is dropped beside a new one of the same type is refused") {
  CHECK_THAT(refusal({summing(&Original::total), summing(&Renamed::cents)}),
             ContainsSubstring(R"(mr::aliased(&STRUCT::cents, "total"))"));
  CHECK_THAT((loss<Outer, InnerRenamed>()), ContainsSubstring("accumulator.items[].total"));
  CHECK_THAT((loss<Outer, OuterRenamed>()), ContainsSubstring(R"(lines, "items")"));
  CHECK(loss<Outer, AllAliased>().empty());
  CHECK(loss<Outer, Replaced>().empty());
}

TEST_CASE("One member may take another's place in two steps, even on a quiet partition") {
  CHECK(refusal({summing(&Original::total), summing(&Both::cents), summing(&Renamed::cents)}).empty());
  CHECK(refusal({summing(&Both::cents), summing(&Original::total), summing(&Both::cents)}).empty());
}

TEST_CASE("An alias that state depends on can be neither dropped nor rolled back") {
  const mr::Topology original = summing(&Original::total);
  const mr::Topology aliased = summing(&Aliased::cents);
  CHECK(refusal({original, aliased, aliased}).empty());
  CHECK_THAT(refusal({original, aliased, summing(&Renamed::cents)}), ContainsSubstring("Keep mr::aliased"));
  CHECK_THAT(refusal({original, aliased, original}), ContainsSubstring(R"(total, "cents")"));
  CHECK(refusal({aliased, summing(&Renamed::cents)}).empty());
}

TEST_CASE("A record that waits in a frame or a queue does not lose a renamed member") {
  Harness harness(queueing(&Original::total));
  SECTION("in a frame") {
    harness.log.fetch_limit = [](const std::string& topic, std::int32_t) { return topic == "in" ? 100 : 0; };
  }
  SECTION("in a queue") {}
  harness.put(0, "A", 1, 5);
  harness.settle();
  harness.log.fetch_limit = [](const std::string&, std::int32_t) { return 100; };
  harness.put("B", 10);
  harness.upgrade(queueing(&Renamed::cents));
  CHECK_THROWS_WITH(harness.settle(), ContainsSubstring("mr::aliased"));
  harness.upgrade(queueing(&Aliased::cents));
  harness.settle();
  CHECK(harness.values() == Lines{"5"});
}

TEST_CASE("A new member starts with its value in the aggregate's initial accumulator") {
  CHECK_THAT(result_across(summing(&Original::total), summing(&Both::total, Both{.cents = 99})),
             ContainsSubstring(R"({"total":12,"cents":99})"));
}

TEST_CASE("An operator that needs all of a table's rows cannot be added once some have been read") {
  using Rows = mr::Table<std::string, Sample>;
  const auto with = [](const std::function<void(mr::Topology&, const Rows&)>& add) {
    mr::Topology topology;
    const Rows rows = topology.table<Sample>("in", {.max_delay = 0ms});
    rows.to("out");
    add(topology, rows);
    return topology;
  };
  const mr::Topology plain = with([](mr::Topology&, const Rows&) {});
  const mr::Topology stored = with([](mr::Topology&, const Rows& rows) { rows.store("rows"); });
  const mr::Topology joined = with([](mr::Topology& topology, const Rows& rows) {
    std::ignore = topology.stream<int>("questions", {.max_delay = 0ms, .idle_timeout = mr::never})
                      .join("answers", rows, [](int, const Sample& row) { return row.amount; });
  });
  CHECK_THAT(refusal({plain, stored}), ContainsSubstring("store 'rows' needs every row of topic 'in'"));
  CHECK_THAT(refusal({plain, joined}), ContainsSubstring("store 'answers' needs every row"));
  CHECK_THAT(refusal({stored, plain, stored}), ContainsSubstring("needs every row"));
  CHECK(refusal({joined, joined}).empty());

  Harness harness(plain);
  harness.put("A", 1);
  harness.settle();
  harness.upgrade(stored);
  harness.reset();
  CHECK_NOTHROW(harness.settle());
}

TEST_CASE("A stream may come to join a table that is new, but not an aggregate that has run") {
  const auto joining = [](const std::string& table) {
    mr::Topology topology;
    const Samples stream = samples(topology);
    const mr::Table<std::string, std::int64_t> counts = stream.group_by_key().count("counts");
    const auto rows = table == "new" ? topology.table<std::int64_t>("new", {.max_delay = 0ms}) : counts;
    if (!table.empty()) std::ignore = stream.join("joined", rows, [](const Sample&, std::int64_t row) { return row; });
    return topology;
  };
  CHECK(refusal({joining(""), joining("new")}).empty());
  CHECK_THAT(refusal({joining(""), joining("counts")}), ContainsSubstring("every row of store 'counts'"));
}

TEST_CASE("State is refused under another meaning, even after a version that states none") {
  const mr::Topology silent = counting([](mr::Topology&) {});
  CHECK(refusal({keyed_by("shop"), keyed_by("shop")}).empty());
  CHECK_THAT(refusal({keyed_by("shop"), keyed_by("user")}),
             ContainsSubstring("was built with key 'shop', but the program now has 'user'"));
  CHECK_THAT(refusal({keyed_by("shop"), silent, keyed_by("user")}), ContainsSubstring("was built with key 'shop'"));
}

TEST_CASE("State from before a meaning was stated takes the first that it runs under") {
  const mr::Topology silent = counting([](mr::Topology&) {});
  CHECK(refusal({silent, keyed_by("shop")}).empty());
  CHECK_THAT(refusal({silent, keyed_by("shop"), keyed_by("user")}), ContainsSubstring("was built with key 'shop'"));
}

TEST_CASE("A meaning that names its stores holds for those alone") {
  CHECK_THAT(refusal({keyed_by("shop", {"other"}), keyed_by("user", {"other"})}), ContainsSubstring("store 'other'"));
  CHECK(refusal({keyed_by("shop", {"other"}), keyed_by("user", {"counts"})}).empty());
  CHECK_THROWS_WITH(Harness{keyed_by("shop", {"cuonts"})}, ContainsSubstring("no such store"));
  mr::Topology twice = keyed_by("shop");
  twice.meaning("key", "user");
  CHECK_THROWS_WITH(Harness{twice}, ContainsSubstring("state it once"));
}

}  // namespace versions
