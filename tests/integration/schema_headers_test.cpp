#include <millrace/avro.hpp>

#include "support/driving.hpp"

namespace {

/// The names of the headers that the topic's one new record has.
Lines header_names(mr::TestDriver& driver, const Text& topic) {
  const auto records = driver.read<Text>(topic);
  REQUIRE(records.size() == 1);
  Lines names;
  for (const auto& [name, value] : records.front().headers) names.push_back(name);
  return names;
}

const Text key_header = "__key_schema_id";
const Text value_header = "__value_schema_id";

void pipe_with_schema_headers(mr::TestDriver& driver, const Text& topic, const Text& value) {
  const Text own_schema(5, '\0');
  driver.pipe_bytes(topic, "k", value,
                    {.time = ms(1), .headers = {{key_header, own_schema}, {value_header, own_schema}, {"trace", "t"}}});
}

}  // namespace

TEST_CASE("A header that names a schema stays only with bytes that pass through") {
  const auto other = [](const Text& text) { return text + "!"; };
  mr::Topology topology;
  const auto in = topology.stream<Text>("in", timed());
  const auto passed = in.filter([](const Text&) { return true; }).peek([](const Text&) {}).repartition("spread");
  passed.in_time_order("ordered").to_table("rows").store("kept").to_stream().to("same");
  in.rekey(other).to("rekeyed");
  in.map_values(other).to("mapped");
  in.to("avro-values", {.codec = mr::avro<Text>()});
  in.to("json-keys", {.key_codec = mr::json<Text>()});
  mr::TestDriver driver(topology);
  pipe_with_schema_headers(driver, "in", "v");
  driver.end_input();
  CHECK(header_names(driver, "same") == Lines{key_header, value_header, "trace"});
  CHECK(header_names(driver, "rekeyed") == Lines{value_header, "trace"});
  CHECK(header_names(driver, "mapped") == Lines{key_header, "trace"});
  CHECK(header_names(driver, "avro-values") == Lines{key_header, "trace"});
  CHECK(header_names(driver, "json-keys") == Lines{value_header, "trace"});
}

TEST_CASE("A value that was decoded loses the header that names its schema") {
  const auto check = [](const mr::Codec<Text>& codec, const Text& value) {
    mr::Topology topology;
    topology.stream<Text>("in", {.codec = codec}).to("out");
    mr::TestDriver driver(topology);
    pipe_with_schema_headers(driver, "in", value);
    CHECK(header_names(driver, "out") == Lines{key_header, "trace"});
  };
  check(mr::json<Text>(), R"("v")");
  check(mr::avro<Text>(), "\x02v");
}

TEST_CASE("Bytes that are written as Avro follow the schema's id without a length") {
  const auto codec = mr::avro<mr::Bytes>();
  for (const Text& data : {Text(), Text(200, 'x')}) {
    Text written = "before";
    codec.write(mr::Bytes{data}, mr::Form::bytes, written);
    CHECK(written == "before" + Text(5, '\0') + data);
    mr::Bytes read;
    codec.read({.bytes = std::string_view(written).substr(6)}, read);
    CHECK(read.data == data);
  }
}
