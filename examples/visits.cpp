// Groups each user's clicks into visits, in which clicks are at most 30 minutes apart. Writes the number of clicks in
// each visit, and the slowest load time of each visit in which a page took more than 2 seconds.
#include <millrace/millrace.hpp>

using namespace std::chrono_literals;
namespace mr = millrace;

struct Click {
  std::string user;
  std::string page;
  mr::Time at;
  double load_seconds = 0;
};
BOOST_HANA_ADAPT_STRUCT(Click, user, page, at, load_seconds);

int main(int argc, char** argv) {
  mr::Topology topology;
  const auto visits = topology.stream<Click>("clicks", {.max_delay = 10s, .idle_timeout = 1min, .time = &Click::at})
                          .filter([](const Click& click) { return click.page != "/health"; })
                          .group_by(&Click::user)
                          .window(mr::session(30min));
  visits.count("clicks-per-visit").to("clicks-per-visit");
  visits.max("slowest-page", &Click::load_seconds)
      .to_stream()
      .filter([](const auto& slowest) { return slowest.value > 2; })
      .to("slow-visits");
  visits.late().to("late-clicks");
  return mr::main(topology, argc, argv);
}
