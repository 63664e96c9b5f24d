#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/harness.hpp"

namespace {

// Versions of one enum. All versions have the same name.
template <int Version>
struct Program {
  enum class Side { first, second, third };
};

}  // namespace

template <>
inline constexpr std::string_view mr::type_tag<Program<1>::Side> = "Side";
template <>
inline constexpr std::string_view mr::type_tag<Program<2>::Side> = "Side";
template <>
inline constexpr std::string_view mr::type_tag<Program<3>::Side> = "Side";
template <>
inline constexpr auto mr::enum_names<Program<1>::Side> = std::array{"buy", "sell"};
template <>
inline constexpr auto mr::enum_names<Program<2>::Side> = std::array{"bid", "sell", "hold"};
template <>
inline constexpr auto mr::enum_names<Program<3>::Side> = std::array{"bid", "hold", "sell"};

namespace {

template <int Version>
void count_sales(mr::Topology& topology, bool windowed) {
  const auto groups = samples(topology).group_by([](const Sample&) { return Program<Version>::Side::second; });
  windowed ? groups.window(mr::tumbling(std::chrono::seconds(1))).count("sales").to("out")
           : groups.count("sales").to("out");
}

}  // namespace

TEST_CASE("A stored enum may gain and change names, but a name may not change its number") {
  const bool windowed = GENERATE(false, true);
  std::array<mr::Topology, 3> versions;
  count_sales<1>(versions[0], windowed);
  count_sales<2>(versions[1], windowed);
  count_sales<3>(versions[2], windowed);
  Harness harness(versions[0]);
  harness.put("A", 1);
  harness.settle();
  harness.upgrade(versions[1]);
  harness.put("A", 2);
  CHECK_NOTHROW(harness.settle());
  harness.upgrade(versions[2]);
  CHECK_THROWS_WITH(harness.settle(), Catch::Matchers::ContainsSubstring(
                                          "(Side::hold) as number 2, but the program now has it as number 1"));
}
