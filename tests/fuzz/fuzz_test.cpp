// Runs the fuzz targets on their seeds and on earlier finds, without a fuzzer.
#include <filesystem>
#include <fstream>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_range.hpp>

#include <millrace/codec/text/text.hpp>

#include "fuzz/target.hpp"

TEST_CASE("Each target accepts its seeds, and refuses some of their beginnings") {
  const fuzz::Target target = GENERATE(from_range(fuzz::targets()));
  int refused = 0;
  for (const std::string& seed : target.seeds()) {
    CAPTURE(target.name, millrace::detail::as_utf8(seed));
    CHECK(target.run(seed));
    for (std::size_t size = 0; size < seed.size(); size += 1 + seed.size() / 20)
      refused += target.run(seed.substr(0, size)) ? 0 : 1;
  }
  CHECK(refused > 0);
}

TEST_CASE("No input that the fuzzer has found is a fault any more") {
  std::size_t runs = 0;
  for (const auto& entry : std::filesystem::directory_iterator(MILLRACE_FUZZ_FINDS)) {
    std::ifstream file(entry.path());
    const std::string input(std::istreambuf_iterator<char>(file), {});
    CAPTURE(entry.path());
    for (const fuzz::Target& target : fuzz::targets()) {
      if (!entry.path().filename().string().starts_with(target.name)) continue;
      CHECK_NOTHROW(target.run(input));
      ++runs;
    }
  }
  CHECK(runs > 0);
}
