#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <millrace/connectors/kafka/admin/provision.hpp>

#include "support/cluster.hpp"

TEST_CASE("The life of tombstones is read as any service may report it") {
  using millrace::Duration;
  const auto life = [](const char* text) {
    return millrace::detail::kafka::tombstone_life({{"delete.retention.ms", text}});
  };
  CHECK(life("0") == Duration(0));
  CHECK(life("100") == Duration(100));
  for (const char* for_ever : {"-1", "9223372036854775807", "18446744073709551615"})
    CHECK(life(for_ever) == millrace::never);
  CHECK(life("") == std::chrono::days(1));
  CHECK(millrace::detail::kafka::tombstone_life({}) == std::chrono::days(1));
}

TEST_CASE("An internal topic is refused only for a setting under which it would lose data") {
  using millrace::detail::kafka::unsafe_setting;
  CHECK(!unsafe_setting({}, true));
  CHECK(!unsafe_setting({}, false));
  CHECK(!unsafe_setting({{"cleanup.policy", "compact"}, {"retention.ms", "1000"}}, true));
  CHECK(!unsafe_setting({{"cleanup.policy", "compact,delete"}, {"retention.ms", "-1"}}, true));
  CHECK(!unsafe_setting({{"retention.ms", "9223372036854775807"}, {"retention.bytes", "-1"}}, false));
  CHECK(unsafe_setting({{"cleanup.policy", "compact,delete"}, {"retention.ms", "1000"}}, true) == "cleanup.policy");
  CHECK(unsafe_setting({{"cleanup.policy", "delete"}}, true) == "cleanup.policy");
  CHECK(unsafe_setting({{"cleanup.policy", "compact"}}, false) == "cleanup.policy");
  CHECK(unsafe_setting({{"retention.ms", "1000"}}, false) == "retention.ms");
  CHECK(unsafe_setting({{"retention.bytes", "268435456000"}}, false) == "retention.bytes");
}

TEST_CASE("A topic is created without the optional settings that the broker refuses, and never without the others") {
  using millrace::detail::kafka::create_topic;
  Cluster cluster;
  const std::string topic = cluster.name("tuned");
  create_topic(cluster.admin, {.name = topic,
                               .config = {{"cleanup.policy", "compact"}},
                               .tuning = {{"segment.bytes", "1"}, {"segment.ms", "600000"}}});
  auto config = cluster.admin.config(topic);
  CHECK(config["cleanup.policy"] == "compact");
  CHECK(config["segment.ms"] == "600000");
  CHECK(config["segment.bytes"] != "1");

  const millrace::detail::TopicSpec wrong{
      .name = cluster.name("wrong"), .config = {{"segment.bytes", "1"}}, .tuning = {{"segment.ms", "600000"}}};
  CHECK_THROWS_WITH(create_topic(cluster.admin, wrong), Catch::Matchers::ContainsSubstring("segment.bytes"));
}
