#include <array>
#include <fstream>
#include <sstream>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <millrace/core/temporary_directory.hpp>
#include <millrace/millrace.hpp>

namespace mr = millrace;

namespace {

struct Basket {
  std::string owner;
  int forgotten = 0;
};

}  // namespace

BOOST_HANA_ADAPT_STRUCT(Basket, owner);

TEST_CASE("A table that is written as JSON Lines reads back as the same table") {
  const mr::detail::TemporaryDirectory folder;
  const std::string changes = R"({"key":"a b","time":"1970-01-01T00:00:01.000Z","value":"plain text"}
{"key":"7","time":"1970-01-01T00:00:02.000Z","value":"null"}
{"key":"a b","time":"1970-01-01T00:00:03.000Z","value":null}
)";
  std::ofstream(folder.path() / "in") << changes;
  mr::Topology topology;
  topology.table<std::string>("in").to("out");
  const std::string input = "in=records:" + (folder.path() / "in").string();
  const std::string output = "out=" + (folder.path() / "out.jsonl").string();
  const std::array arguments{"copy", "replay", "--input", input.c_str(), "--output", output.c_str()};
  REQUIRE(mr::main(topology, static_cast<int>(arguments.size()), arguments.data()) == 0);

  std::ostringstream written;
  written << std::ifstream(folder.path() / "out.jsonl").rdbuf();
  CHECK(written.str() == changes);
}

TEST_CASE("A source whose codec would leave a member unfilled is refused, unless the program fills it") {
  mr::Topology topology;
  CHECK_THROWS_WITH(topology.stream<Basket>("in", {.codec = mr::json<Basket>()}),
                    Catch::Matchers::ContainsSubstring("would lose members of struct Basket"));
  const auto own = mr::custom_codec<Basket>([](const Basket& basket) { return basket.owner; },
                                            [](std::string_view text) { return Basket{std::string(text), 1}; });
  CHECK_NOTHROW(topology.stream<Basket>("in", {.codec = own}));
}
