#include <iostream>

#include <millrace/test_driver.hpp>

#include "topology.hpp"

using namespace std::chrono_literals;
namespace mr = millrace;

namespace {

void check(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error(what);
}

void test_a_minute_outlives_a_crash(const mr::Topology& topology) {
  mr::TestDriver driver(topology);
  const auto views = driver.input<View>("views");
  views.pipe_value({mr::Time(10s), "/home"});
  driver.restart();
  views.pipe_value({mr::Time(20s), "/home"});
  driver.advance_watermark(mr::Time(1min));

  const auto results = driver.read<mr::WindowResult<std::string, std::int64_t>>("views-per-minute");
  check(results.size() == 1 && results[0].value->value == 2, "the first minute should have two views");
}

void test_timing_changes_nothing(const mr::Topology& topology) {
  const std::string difference = mr::find_difference(topology, [](mr::TestDriver& driver) {
    for (int n = 0; n < 50; ++n) driver.input<View>("views").pipe_value({mr::Time(n * 37s % 300s), "/home"});
  });
  check(difference.empty(), difference);
}

}  // namespace

int main() try {
  mr::Topology topology;
  count_views(topology);
  test_a_minute_outlives_a_crash(topology);
  test_timing_changes_nothing(topology);
  std::cout << "All tests passed.\n";
} catch (const std::exception& error) {
  std::cerr << "FAILED: " << error.what() << '\n';
  return 1;
}
