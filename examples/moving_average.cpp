// Every minute, writes each sensor's mean, lowest and highest temperature over the last five minutes.
#include <millrace/millrace.hpp>

using namespace std::chrono_literals;
namespace mr = millrace;
namespace agg = mr::agg;

struct Reading {
  std::string sensor;
  mr::Time at;
  double celsius = 0;
};
BOOST_HANA_ADAPT_STRUCT(Reading, sensor, at, celsius);

struct Summary {
  double mean = 0;
  double low = 0;
  double high = 0;
};
BOOST_HANA_ADAPT_STRUCT(Summary, mean, low, high);

int main(int argc, char** argv) {
  mr::Topology topology;
  constexpr auto celsius = &Reading::celsius;
  topology.stream<Reading>("readings", {.max_delay = 10s, .idle_timeout = 1min, .time = &Reading::at})
      .group_by(&Reading::sensor)
      .window(mr::hopping(5min, 1min))
      .aggregate("averages", agg::all<Summary>(agg::mean(celsius), agg::min(celsius), agg::max(celsius)))
      .to("averages");
  return mr::main(topology, argc, argv);
}
