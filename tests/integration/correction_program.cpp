// A job that sums up revenue. With --bug it counts cancelled sales, and misses the item "new".
#include <cstdio>

#include <millrace/elasticsearch.hpp>
#include <millrace/millrace.hpp>
#include <millrace/postgres.hpp>
#include <millrace/redis.hpp>

using namespace std::chrono_literals;
namespace mr = millrace;

struct Sale {
  std::string item;
  std::int64_t cents = 0;
  mr::Time at;
  bool cancelled = false;
};
BOOST_HANA_ADAPT_STRUCT(Sale, item, cents, at, cancelled);

namespace {

struct Revenue {
  std::string job;
  std::string source;
  std::string sink;
  bool has_bug = false;
  std::string postgres;
  std::string redis;
  std::string host;
  std::string user;
  std::string password;
  std::string ca_file;

  void build(mr::Topology& topology) const {
    const auto sales =
        (job == "clock"
             ? topology.stream<Sale>(source, {.processing_time = true})
             : topology.stream<Sale>(source, {.max_delay = 0s, .idle_timeout = mr::never, .time = &Sale::at}))
            .filter([bug = has_bug](const Sale& sale) { return bug ? sale.item != "new" : !sale.cancelled; })
            .group_by(&Sale::item);
    if (job == "totals") {
      const auto totals = sales.sum("totals", &Sale::cents);
      totals.to(sink);
      totals.into("sql", mr::postgres_table({.connection = postgres, .table = sink}));
    } else if (job == "weeks") {
      sales.window(mr::tumbling(7 * 24h)).emit_updates().sum("revenue", &Sale::cents).to(sink);
    } else if (job == "clock") {
      sales.window(mr::tumbling(1s)).sum("revenue", &Sale::cents).to(sink);
    } else if (job == "sessions") {
      sales.window(mr::session(10min)).sum("revenue", &Sale::cents).to(sink);
    } else if (job == "latest") {
      using Result = mr::WindowResult<std::string, std::int64_t>;
      const auto item = mr::json_codec<Result>(
          {}, [](const mr::Json&, const mr::TextRules&, Result&) {},
          [](const Result& result) { return mr::Json(result.key); });
      sales.window(mr::tumbling(1min)).sum("revenue", &Sale::cents).to(sink, {.key_codec = item});
    } else if (job == "search") {
      sales.window(mr::tumbling(1min))
          .sum("revenue", &Sale::cents)
          .into("search",
                mr::elasticsearch_index(
                    {.hosts = {host}, .index = sink, .user = user, .password = password, .ca_file = ca_file}));
    } else {
      const auto minutes = sales.window(mr::tumbling(1min)).sum("revenue", &Sale::cents).retain(24h);
      minutes.to(sink);
      minutes.into("sql", mr::postgres_table({.connection = postgres, .table = sink}));
      minutes.into("cache", mr::redis_keys({.address = redis, .prefix = sink}));
      minutes.to_stream()
          .effect("announce", [](const mr::WindowResult<std::string, std::int64_t>&) { std::puts("announced"); })
          .to(source + "-announced");
    }
  }
};

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): mr::main catches what `build` throws.
int main(int argc, char** argv) {
  Revenue revenue;
  return mr::main({.flags = {{"--job", &revenue.job},
                             {"--source", &revenue.source},
                             {"--sink", &revenue.sink},
                             {"--bug", &revenue.has_bug},
                             {"--postgres", &revenue.postgres},
                             {"--redis", &revenue.redis},
                             {"--search", &revenue.host},
                             {"--ca-file", &revenue.ca_file},
                             {"--search-user", &revenue.user},
                             {"--search-password", &revenue.password}},
                   .build = [&](mr::Topology& topology) { revenue.build(topology); }},
                  argc, argv);
}
