#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "jobs.hpp"
#include "report.hpp"

namespace compare {
namespace {

struct Bar {
  const char* engine;
  const char* name;
  const char* colour;
};
constexpr std::array bars{Bar{millrace, "millrace", "#0b6fb8"}, Bar{flink, "Flink", "#e08a1e"},
                          Bar{kafka_streams, "Kafka Streams", "#777"}};

constexpr int left = 80;
constexpr int longest = 480;
constexpr int step = 14;

// Returns thousands of events per CPU-second, or 0 if the job was not measured in this engine.
double rate_of(const Measurements& measured, const Job& job, std::string_view engine) {
  const Series costs = figures(measured.of(job.name, engine), &Cost::nanoseconds_per_event);
  const double rate = costs.empty() ? 0 : 1e6 / median(costs);
  return engine == flink ? std::max(rate, rate_of(measured, job, flink_rocksdb)) : rate;
}

}  // namespace

std::string chart(const Measurements& measured) {
  const auto compared = [&](const Job& job) {
    return rate_of(measured, job, flink) + rate_of(measured, job, kafka_streams) > 0;
  };
  const bool alone = std::ranges::none_of(all_jobs, compared);
  std::vector<Job> jobs;
  double highest = 0;
  for (const Job& job : all_jobs) {
    if (alone ? rate_of(measured, job, millrace) == 0 : !compared(job)) continue;
    jobs.push_back(job);
    for (const Bar& bar : bars) highest = std::max(highest, rate_of(measured, job, bar.engine));
  }

  std::string shapes;
  int top = 36;
  for (const Job& job : jobs) {
    shapes += fmt::format(R"(<text x="{}" y="{}" text-anchor="end">{}</text>)", left - 8, top + 10, job.name);
    for (const Bar& bar : bars) {
      const double rate = rate_of(measured, job, bar.engine);
      if (rate == 0) continue;
      const double width = rate / highest * longest;
      shapes += fmt::format(R"(<rect x="{}" y="{}" width="{:.1f}" height="{}" fill="{}"/>)"
                            R"(<text x="{:.1f}" y="{}">{:.0f} {}</text>)"
                            "\n",
                            left, top, width, step - 2, bar.colour, left + width + 5, top + 10, rate, bar.name);
      top += step;
    }
    top += step / 2;
  }
  return fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="680" height="{}" font-family="sans-serif" )"
                     R"(font-size="11"><rect width="100%" height="100%" fill="#fff"/>)"
                     R"(<text x="{}" y="20" font-size="14">Thousands of events per CPU-second</text>)"
                     "\n{}</svg>\n",
                     top, left, shapes);
}

}  // namespace compare
