// Counts each user's clicks per hour.
#include <millrace/millrace.hpp>

using namespace std::chrono_literals;
namespace mr = millrace;

struct Click {
  std::string user;
  mr::Time at;
};
BOOST_HANA_ADAPT_STRUCT(Click, user, at);

int main(int argc, char** argv) {
  mr::Topology topology;
  topology.stream<Click>("clicks", {.max_delay = 5s, .idle_timeout = 1min, .time = &Click::at})
      .group_by(&Click::user)
      .window(mr::tumbling(1h))
      .count("clicks-per-hour")
      .to("counts");
  return mr::main(topology, argc, argv);
}
