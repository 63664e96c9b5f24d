#include "support/driving.hpp"

struct Rung {
  std::optional<int> times;
};
BOOST_HANA_ADAPT_STRUCT(Rung, times);

namespace {

using Ring = mr::Event<Rung>;

mr::Piped cloud_headers(const Text& content_type) {
  mr::Piped piped{.time = ms(60'000),
                  .headers = {{"ce_specversion", "1.0"},
                              {"ce_id", "from-headers"},
                              {"ce_type", "Rung"},
                              {"ce_source", "door"},
                              {"ce_time", "1970-01-01T00:01:00Z"}}};
  if (!content_type.empty()) piped.headers.push_back({"content-type", content_type});
  return piped;
}

}  // namespace

TEST_CASE("The content type decides whether a CloudEvent is structured or binary") {
  mr::Topology topology;
  topology.stream<Ring>("in").to("out");
  mr::TestDriver driver(topology);
  const Text body =
      R"({"specversion":"1.0","id":"from-body","type":"Rung","source":"door","data":{"times":2},"times":1})";
  for (const char* type : {"application/cloudevents+json", "Application/CloudEvents+JSON; charset=UTF-8"}) {
    driver.pipe_bytes("in", "k", body, cloud_headers(type));
    const Ring event = *driver.read<Ring>("out").at(0).value;
    CHECK((event.id == "from-body" && event.data.times == 2));
  }
  for (const char* type : {"application/json", ""}) {
    driver.pipe_bytes("in", "k", body, cloud_headers(type));
    const Ring event = *driver.read<Ring>("out").at(0).value;
    CHECK((event.id == "from-headers" && event.data.times == 1));
  }
  driver.pipe_bytes("in", "k", "[" + body + "]", cloud_headers("application/cloudevents-batch+json"));
  CHECK_THROWS_WITH(driver.end_input(), ContainsSubstring("only as one event in JSON"));
}

TEST_CASE("A binary CloudEvent without data is an event, and moves the watermark") {
  mr::Topology topology;
  const auto rings = topology.stream<Ring>("in", {.max_delay = 0s, .idle_timeout = mr::never});
  rings.to("out");
  rings.group_by_key().window(mr::tumbling(1s)).count("rings").to("counts");
  mr::TestDriver driver(topology);
  driver.input<Ring>("in").pipe("k", {.occurred_at = ms(5)}, at(5));
  driver.pipe_bytes("in", "k", std::nullopt, at(5));
  CHECK(driver.read<Ring>("out").size() == 1);

  for (const MaybeText& nothing : {MaybeText(), MaybeText("")}) {
    driver.pipe_bytes("in", "k", nothing, cloud_headers(""));
    const Ring event = *driver.read<Ring>("out").at(0).value;
    CHECK((event.id == "from-headers" && event.occurred_at == ms(60'000) && !event.data.times));
    CHECK(driver.read<mr::Json>("counts").size() == (nothing ? 0 : 1));
  }
}

TEST_CASE("In a table, a binary CloudEvent without data is still a tombstone") {
  mr::Topology topology;
  topology.table<Ring>("in").to("out");
  mr::TestDriver driver(topology);
  driver.pipe_bytes("in", "k", R"({"times":1})", cloud_headers(""));
  CHECK(driver.table<Ring>("out").size() == 1);
  driver.pipe_bytes("in", "k", std::nullopt, cloud_headers(""));
  CHECK(driver.table<Ring>("out").empty());
}
