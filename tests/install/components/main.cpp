// Links every optional component.
#include <google/protobuf/struct.pb.h>

#include <millrace/avro.hpp>
#include <millrace/elasticsearch.hpp>
#include <millrace/json_schema.hpp>
#include <millrace/millrace.hpp>
#include <millrace/postgres.hpp>
#include <millrace/protobuf.hpp>
#include <millrace/redis.hpp>
#include <millrace/sql.hpp>

namespace mr = millrace;

int main(int argc, char** argv) {
  const auto build = [](mr::Topology& topology) {
    const auto numbers = topology.table<int>("numbers", {.codec = mr::avro<int>()});
    numbers.to("copies", {.codec = mr::json_schema<int>()});
    numbers.into("sql", mr::postgres_table({.table = "numbers"}));
    numbers.into("cache", mr::redis_keys({.address = "127.0.0.1:6379", .prefix = "numbers"}));
    numbers.into("search", mr::elasticsearch_index({.hosts = {"http://127.0.0.1:9200"}, .index = "numbers"}));
    topology.stream<google::protobuf::Struct>("structs", {.codec = mr::protobuf<google::protobuf::Struct>()}).to("out");
    mr::Sql(topology).execute("CREATE TABLE lines (line STRING); SELECT * FROM lines WHERE REGEXP(line, 'a+')");
  };
  return mr::main({.build = build}, argc, argv);
}
