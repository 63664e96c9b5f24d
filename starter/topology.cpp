#include "topology.hpp"

using namespace std::chrono_literals;
namespace mr = millrace;

void count_views(mr::Topology& topology) {
  const auto minutes = topology.stream<View>("views", {.max_delay = 5s, .idle_timeout = 10s, .time = &View::at})
                           .group_by(&View::page)
                           .window(mr::tumbling(1min));
  minutes.count("views-per-minute").retain(24h).to("views-per-minute");
  minutes.late().to("late-views");
}
