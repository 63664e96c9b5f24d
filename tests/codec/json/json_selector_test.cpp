#include <random>

#include <catch2/catch_test_macros.hpp>
#include <fmt/format.h>

#include <millrace/codec/json/json_selector.hpp>
#include <millrace/core/error.hpp>

namespace {

using millrace::Json;
using millrace::detail::JsonSelector;

std::vector<const Json*> select_members(const Json& whole) {
  const Json* inner = whole.find("b");
  return {whole.find("a"), inner != nullptr ? inner->find("c") : nullptr, inner};
}

std::vector<std::string> texts_of(std::span<const Json* const> values) {
  std::vector<std::string> texts;
  for (const Json* value : values) texts.push_back(value != nullptr ? value->dump() : "missing");
  return texts;
}

}  // namespace

TEST_CASE("A selector gives what a whole parse gives, whatever texts came before") {
  const std::vector<std::string> values{"1",          "-2.5e3",       "18446744073709551615", "null",
                                        "true",       R"("x")",       R"("\u00e9\n")",        "[1]",
                                        R"({"c":7})", R"({"c":"7"})", R"({"d":1,"c":null})",  "{}"};
  const std::vector<std::string> layouts{R"({{"a":{},"b":{}}})", R"({{"b":{},"a":{}}})", R"({{"z":{}, "a" : {}}})"};
  std::mt19937 random(1);
  const auto any_of = [&](const std::vector<std::string>& all) { return all[random() % all.size()]; };
  JsonSelector selector(select_members);
  for (int round = 0; round < 5000; ++round) {
    const std::string text = fmt::format(fmt::runtime(any_of(layouts)), any_of(values), any_of(values));
    CAPTURE(text);
    const Json whole = Json::parse(text);
    REQUIRE(texts_of(selector.read(text, {})) == texts_of(select_members(whole)));
  }
}

TEST_CASE("A selector refuses a damaged text of a shape that it knows") {
  JsonSelector selector(select_members);
  for (const char* damaged : {R"({"a":1,"z":01})", R"({"a":1,"z":2)", R"({"a":1,"z":2}x)", R"({"a":-,"z":2})"}) {
    for (int round = 0; round < 3; ++round) CHECK(selector.read(R"({"a":1,"z":2})", {})[0]->dump() == "1");
    CHECK_THROWS_AS(selector.read(damaged, {}), millrace::BadRecord);
  }
}
