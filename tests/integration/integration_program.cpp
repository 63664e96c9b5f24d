// The jobs of the Python tests. Those with schemas copy one topic to another, with the price doubled.
#include <millrace/avro.hpp>
#include <millrace/elasticsearch.hpp>
#include <millrace/millrace.hpp>
#include <millrace/postgres.hpp>
#include <millrace/protobuf.hpp>
#include <millrace/redis.hpp>

#include "sale.pb.h"

using namespace std::chrono_literals;
namespace mr = millrace;

struct Sale {
  std::string item;
  std::int64_t cents = 0;
  std::optional<std::string> note;
};
BOOST_HANA_ADAPT_STRUCT(Sale, item, cents, note);

struct Article {
  std::string text;
  std::int64_t price = 0;
  std::optional<mr::Time> at;
  mr::Bytes blob;
  std::vector<int> tags;
};
BOOST_HANA_ADAPT_STRUCT(Article, text, price, at, blob, tags);

template <>
inline constexpr auto mr::field_rules<Article> =
    std::tuple{mr::decimal(&Article::price, 10, 2), mr::defaulted(&Article::price), mr::defaulted(&Article::blob),
               mr::defaulted(&Article::tags)};

// Has a member of each kind that an index maps in its own way.
struct Sample {
  std::string text;
  double real = 0;
  std::uint64_t large = 0;
  std::optional<mr::Time> at;
  mr::Bytes blob;
  std::map<std::string, mr::Json> labels;
  std::vector<Sale> sales;
  std::vector<Sample> children;
};
BOOST_HANA_ADAPT_STRUCT(Sample, text, real, large, at, blob, labels, sales, children);

template <>
inline constexpr auto mr::field_rules<Sample> =
    std::tuple{mr::defaulted(&Sample::real),   mr::defaulted(&Sample::large), mr::defaulted(&Sample::blob),
               mr::defaulted(&Sample::labels), mr::defaulted(&Sample::sales), mr::defaulted(&Sample::children)};

namespace {

struct Job {
  std::string name;
  std::string source = "in";
  std::string sink = "out";
  std::string schema;
  std::string postgres;
  std::string redis;
  std::string password;
  std::string ca_file;
  std::string certificate_file;
  std::string host;
  std::string spare_host;
  std::string user;
  std::string search_password;
  std::string api_key;
  std::int64_t request_bytes = 1 << 20;

  [[nodiscard]] mr::AnyReadModel search_index() const {
    return mr::elasticsearch_index({.hosts = spare_host.empty() ? std::vector{host} : std::vector{host, spare_host},
                                    .index = sink,
                                    .user = user,
                                    .password = search_password,
                                    .api_key = api_key,
                                    .ca_file = ca_file,
                                    .certificate_file = certificate_file,
                                    .max_request_bytes = static_cast<std::size_t>(request_bytes)});
  }

  void double_sales(mr::Topology& topology, const mr::Codec<Sale>& values, const mr::Codec<std::string>& keys) const {
    topology.stream<Sale>(source, {.codec = values, .key_codec = keys})
        .map([](const Sale& sale) { return Sale{sale.item, 2 * sale.cents, sale.note}; })
        .to(sink, {.codec = values, .key_codec = keys});
  }

  void build(mr::Topology& topology) const {
    using Message = shop::Till::Sale;
    if (name == "avro") {
      double_sales(topology, mr::avro<Sale>({.name_space = "shop"}), mr::avro<std::string>());
    } else if (name == "json") {
      double_sales(topology, mr::json_schema<Sale>(), mr::json_schema<std::string>());
    } else if (name == "protobuf") {
      topology.stream<Message>(source, {.codec = mr::protobuf<Message>()})
          .map([](Message sale) {
            sale.mutable_price()->set_cents(2 * sale.price().cents());
            return sale;
          })
          .to(sink, {.codec = mr::protobuf<Message>()});
    } else if (name == "any") {
      const auto codec = mr::avro_with_schema(schema);
      topology.stream<mr::Json>(source, {.codec = codec}).to(sink, {.codec = codec});
    } else if (name == "search") {
      topology.table<Sample>(source, {.max_delay = 0s, .idle_timeout = 1s}).into("search", search_index());
    } else if (name == "search-windows") {
      topology.stream<Sale>(source)
          .group_by(&Sale::item)
          .window(mr::tumbling(1min))
          .count("counts")
          .into("search", search_index());
    } else if (name == "redis-tls") {
      topology.table<Article>(source, {.max_delay = 0s, .idle_timeout = 1s})
          .into("cache", mr::redis_keys({.address = redis,
                                         .prefix = sink,
                                         .tls = true,
                                         .ca_file = ca_file,
                                         .certificate_file = certificate_file}));
    } else {
      const auto rows = topology.table<Article>(source, {.max_delay = 0s, .idle_timeout = 1s});
      rows.into("sql", mr::postgres_table({.connection = postgres, .table = sink}));
      rows.into("cache", mr::redis_keys({.address = redis, .prefix = sink, .password = password}));
    }
  }
};

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): mr::main catches what `build` throws.
int main(int argc, char** argv) {
  Job job;
  return mr::main({.flags = {{"--job", &job.name},
                             {"--source", &job.source},
                             {"--sink", &job.sink},
                             {"--schema", &job.schema},
                             {"--postgres", &job.postgres},
                             {"--redis", &job.redis},
                             {"--redis-password", &job.password},
                             {"--ca-file", &job.ca_file},
                             {"--certificate-file", &job.certificate_file},
                             {"--search", &job.host},
                             {"--search-spare", &job.spare_host},
                             {"--search-user", &job.user},
                             {"--search-password", &job.search_password},
                             {"--search-api-key", &job.api_key},
                             {"--search-bytes", &job.request_bytes}},
                   .build = [&](mr::Topology& topology) { job.build(topology); }},
                  argc, argv);
}
