// Equal keys meet, absent keys join nothing, and a run stops if its topics' keys cannot meet.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include "support/client_partitioners.hpp"
#include "support/harness.hpp"
#include "support/process.hpp"

using Catch::Matchers::ContainsSubstring;

namespace {

using Text = std::string;
using MaybeText = std::optional<Text>;
using Texts = mr::Stream<Text, Text>;

const mr::SourceOptions<Text> timed{.max_delay = 1s, .idle_timeout = mr::never};

Text side_by_side(const MaybeText& left, const MaybeText& right) {
  return left.value_or("none") + "|" + right.value_or("none");
}

void put(Harness& harness, const Text& topic, MaybeText key, MaybeText value, std::int32_t partition = 0) {
  harness.log.append(topic, {std::move(key), std::move(value), mr::Time(1ms), {}, partition});
}

void put_thousand_keys(Harness& harness, const Text& topic, ClientPartitioner partitioner) {
  for (int number = 0; number < 1000; ++number) {
    const Text key = fmt::format("key-{}", number);
    put(harness, topic, key, "v", partition_by(partitioner, key, 4));
  }
}

// Ends the input, and runs live or as a replay.
void finish(Harness& harness, bool live = true) {
  for (const Text& topic : harness.plan().source_topics()) {
    for (std::int32_t partition = 0; partition < harness.log.input(topic).traits().partitions; ++partition)
      harness.log.append(topic, {.partition = partition, .watermark = mr::Time(1h)});
  }
  live ? harness.settle() : harness.replay();
}

void left_join(const Texts& left, const Texts& right) {
  left.left_join("pairs", right, mr::within(1s), side_by_side).to("out");
}

mr::Stream<MaybeText, Text> keyed_unless_numbered(const Texts& texts) {
  return texts.rekey([](const Text& value) { return value.size() == 2 ? std::nullopt : MaybeText("k"); });
}

struct Id {
  BOOST_HANA_DEFINE_STRUCT(Id, (int, id));
};

}  // namespace

TEST_CASE("Topics that share any known partitioner are joined without a repartition") {
  const auto partitioner = GENERATE(ClientPartitioner::murmur2, ClientPartitioner::crc32, ClientPartitioner::fnv1a);
  mr::Topology topology;
  left_join(topology.stream("a", timed), topology.stream("b", timed));
  Harness harness(topology, 4);
  for (const char* topic : {"a", "b"}) put_thousand_keys(harness, topic, partitioner);
  finish(harness, GENERATE(true, false));
  CHECK(harness.plan().subtopologies().size() == 1);
  CHECK(harness.values() == Lines(1000, "v|v"));
}

TEST_CASE("A join of topics with different partitioners stops before it gives a wrong result, live and replayed") {
  const bool live = GENERATE(true, false);
  mr::Topology topology;
  left_join(topology.stream("a", timed), topology.stream("b", timed));
  Harness harness(topology, 4);
  put_thousand_keys(harness, "a", ClientPartitioner::crc32);
  put_thousand_keys(harness, "b", ClientPartitioner::murmur2);
  CHECK_THROWS_WITH(finish(harness, live), ContainsSubstring("topics 'a' and 'b'") && ContainsSubstring("CRC32") &&
                                               ContainsSubstring("murmur2") && ContainsSubstring("repartition()"));
  CHECK(harness.values().empty());
}

TEST_CASE("A repartition of one side joins topics with different partitioners") {
  mr::Topology topology;
  left_join(topology.stream("a", timed).repartition("by-key"), topology.stream("b", timed));
  Harness harness(topology, 4);
  put_thousand_keys(harness, "a", ClientPartitioner::crc32);
  put_thousand_keys(harness, "b", ClientPartitioner::murmur2);
  finish(harness);
  CHECK(harness.values() == Lines(1000, "v|v"));
}

TEST_CASE("A second partitioner on one topic is noticed after a restart, and is never skipped or set aside") {
  mr::Topology topology;
  topology.stream("a", timed).group_by_key().window(mr::tumbling(1s)).count("counts").to("out");
  Harness harness(topology, 4);
  harness.on_bad_record(GENERATE(mr::OnBadRecord::stop, mr::OnBadRecord::skip, mr::OnBadRecord::dead_letter));
  put_thousand_keys(harness, "a", ClientPartitioner::crc32);
  harness.settle();
  harness.crash(Harness::Disk::lost);
  put_thousand_keys(harness, "a", ClientPartitioner::murmur2);
  CHECK_THROWS_WITH(finish(harness), ContainsSubstring("the other keys of topic 'a' fit CRC32"));
  CHECK(harness.values().empty());
}

TEST_CASE("A partitioner of the producers' own is refused until the sources name it") {
  const Text name = GENERATE("", "by length");
  mr::SourceOptions<Text> options = timed;
  options.custom_partitioner = name;
  mr::Topology topology;
  left_join(topology.stream("a", options), topology.stream("b", options));
  Harness harness(topology, 4);
  for (Text key = "k"; key.size() <= 20; key += "k") {
    for (const char* topic : {"a", "b"}) put(harness, topic, key, "v", static_cast<std::int32_t>(key.size() % 4));
  }
  if (name.empty()) {
    CHECK_THROWS_WITH(finish(harness), ContainsSubstring(".custom_partitioner"));
  } else {
    finish(harness);
    CHECK(harness.plan().subtopologies().size() == 1);
    CHECK(harness.values() == Lines(20, "v|v"));
  }
}

TEST_CASE("Partitions are not checked where nothing relies on them") {
  mr::Topology topology;
  topology.stream("a", timed).to("out");
  Harness harness(topology, 4);
  put_thousand_keys(harness, "a", ClientPartitioner::crc32);
  put_thousand_keys(harness, "a", ClientPartitioner::murmur2);
  finish(harness);
  CHECK(harness.values().size() == 2000);
}

TEST_CASE("A join of topics that spell their JSON keys differently is refused") {
  mr::Topology topology;
  topology.table<Text, Id>("a").join("pairs", topology.table<Text, Id>("b"), side_by_side).to("out");
  Harness harness(topology, 4);
  for (const auto& [topic, key] : {std::pair("a", R"({"id":1})"), std::pair("b", R"({"id": 1})")})
    put(harness, topic, key, "v", partition_by(ClientPartitioner::murmur2, key, 4));
  CHECK_THROWS_WITH(finish(harness), ContainsSubstring("is spelled differently"));
}

TEST_CASE("A table's row without a Kafka key is refused on a topic with several partitions") {
  const std::int32_t partitions = GENERATE(1, 2);
  mr::Topology topology;
  topology.table<Text>("a", {.key = [](const Text& row) { return row.substr(0, 1); }}).store("rows").to("out");
  Harness harness(topology, partitions);
  put(harness, "a", std::nullopt, "k1");
  put(harness, "a", std::nullopt, "k2", partitions - 1);
  if (partitions == 1) {
    finish(harness);
    CHECK(harness.values() == Lines{"k1", "k2"});
  } else {
    CHECK_THROWS_WITH(finish(harness), ContainsSubstring("has no Kafka key") && ContainsSubstring("to_table()"));
    CHECK(harness.values().empty());
  }
}

TEST_CASE("Absent keys do not pair with each other") {
  mr::Topology topology;
  const auto left = keyed_unless_numbered(topology.stream("a", timed));
  const auto right = keyed_unless_numbered(topology.stream("b", timed));
  left.join("inner", right, mr::within(1s), side_by_side).to("inner");
  left.left_join("left", right, mr::within(1s), side_by_side).to("left");
  left.outer_join("outer", right, mr::within(1s), side_by_side).to("outer");
  const auto rows = right.to_table("right-rows");
  left.left_join("looked-up", rows, side_by_side).to("looked-up");
  left.to_table("left-rows").left_join("tables", rows, side_by_side).store("joined").to("tables");
  Harness harness(topology, 2);
  for (const char* value : {"l1", "l2", "l"}) put(harness, "a", "x", value);
  for (const char* value : {"r1", "r2", "r"}) put(harness, "b", "x", value);
  finish(harness);
  CHECK(harness.values("inner") == Lines{"l|r"});
  CHECK(sorted(harness.values("left")) == Lines{"l1|none", "l2|none", "l|r"});
  CHECK(sorted(harness.values("outer")) == Lines{"l1|none", "l2|none", "l|r", "none|r1", "none|r2"});
  CHECK(sorted(harness.values("looked-up")) == Lines{"l1|none", "l2|none", "l|r"});
  Lines keyless_rows;
  for (const auto& record : harness.log.records("tables")) {
    if (!record.key) keyless_rows.push_back(record.value.value());
  }
  CHECK(keyless_rows == Lines{"l1|none", "l2|none"});
}

TEST_CASE("The results of window_all still join each other") {
  mr::Topology topology;
  const auto total_of = [&](const Text& topic) {
    return topology.stream("a" + topic, timed).window_all(mr::tumbling(1s)).count(topic).to_stream();
  };
  const auto left = total_of("1");
  left.join("both", total_of("2"), mr::within(0s),
            [](const auto& one, const auto& other) { return one.value + other.value; })
      .to("out");
  Harness harness(topology);
  for (const char* topic : {"a1", "a2", "a2"}) put(harness, topic, "x", "v");
  finish(harness);
  CHECK(harness.values() == Lines{"3"});
}

TEST_CASE("A record without a key comes out unmatched on a side that is kept, and is bad on another") {
  const bool with_table = GENERATE(true, false);
  mr::Topology topology;
  const Texts left = topology.stream("a", timed);
  with_table ? left.left_join("pairs", topology.table("b", timed), side_by_side).to("out")
             : left_join(left, topology.stream("b", timed));
  Harness harness(topology);
  put(harness, "a", std::nullopt, "l");
  put(harness, "b", "", "r");
  finish(harness);
  CHECK(harness.values() == Lines{"l|none"});
  CHECK(!harness.log.records("out").at(0).key);
  put(harness, "b", std::nullopt, "r");
  CHECK_THROWS_WITH(harness.settle(), ContainsSubstring("it has no key"));
}

TEST_CASE("A table whose keys are wrapped is refused with the codec that reads them, after a restart too") {
  using namespace std::string_literals;
  const auto [key, codec] = GENERATE(table<Text, Text>({
      {R"("u1")", "json<std::string>()"},
      {"\0\0\0\0\x07\x04u1"s, "avro<std::string>()"},
      {R"({"schema":{"type":"string"},"payload":"u1"})", "change_key_codec<std::string>()"},
  }));
  const bool rekeys = GENERATE(true, false);
  mr::Topology topology;
  const Texts stream = topology.stream("a", timed);
  (rekeys ? stream.rekey(std::identity()) : stream)
      .left_join("pairs", topology.table("b", timed), side_by_side)
      .to("out");
  Harness harness(topology, 4);
  put(harness, "b", key, "r", partition_by(ClientPartitioner::murmur2, key, 4));
  harness.settle();
  harness.crash(Harness::Disk::lost);
  put(harness, "a", "u1", "u1", partition_by(ClientPartitioner::murmur2, "u1", 4));
  CHECK_THROWS_WITH(finish(harness), ContainsSubstring("the keys of topic 'b'") && ContainsSubstring(codec));
  CHECK(harness.values().empty());
}

TEST_CASE("Merged topics are refused if only one has its keys in quotes") {
  mr::Topology topology;
  topology.stream("a", timed).merge(topology.stream("b", timed)).group_by_key().count("counts").to("out");
  Harness harness(topology, 4);
  for (const auto& [topic, key] : {std::pair("a", "u1"), std::pair("b", R"("u1")")})
    put(harness, topic, key, "v", partition_by(ClientPartitioner::murmur2, key, 4));
  CHECK_THROWS_WITH(finish(harness), ContainsSubstring("the keys of topic 'b' are JSON strings"));
}

TEST_CASE("Quotes are a part of the key if the source states the default codec") {
  mr::SourceOptions<Text> options = timed;
  options.key_codec = mr::default_codec<Text>();
  mr::Topology topology;
  left_join(topology.stream("a", timed), topology.stream("b", options));
  Harness harness(topology);
  put(harness, "a", "shoes", "l");
  put(harness, "b", R"("red shoes")", "r");
  finish(harness);
  CHECK(harness.values() == Lines{"l|none"});
}

TEST_CASE("Wrapped keys join once the codec is set, or if both sides have them") {
  const auto [stream_key, table_key, codec] = GENERATE(table<Text, Text, mr::Codec<Text>>({
      {"u1", R"("u1")", mr::json<Text>()},
      {"u1", R"({"schema":{"type":"string"},"payload":"u1"})", mr::change_key_codec<Text>()},
      {R"("u1")", R"("u1")", mr::default_codec<Text>()},
  }));
  mr::SourceOptions<Text> options = timed;
  options.key_codec = codec;
  mr::Topology topology;
  topology.stream("a", timed).left_join("pairs", topology.table("b", options), side_by_side).to("out");
  Harness harness(topology, 4);
  put(harness, "b", table_key, "r", partition_by(ClientPartitioner::murmur2, table_key, 4));
  put(harness, "a", stream_key, "l", partition_by(ClientPartitioner::murmur2, stream_key, 4));
  finish(harness);
  CHECK(harness.values() == Lines{"l|r"});
}
