#include "app/http/fixture.hpp"

#include <millrace/engine/io/partitioner.hpp>

http::Response fetch(const std::string& address, const std::string& target, const http::Fields& fields) {
  static http::Client client;
  try {
    return client.send(http::Address::parse(address), {.target = target, .fields = fields}, 20s);
  } catch (const http::Unreachable& error) {
    return {.status = 0, .body = error.what()};
  }
}

mr::Json fetch_json(const std::string& address, const std::string& target) {
  return mr::Json::parse(fetch(address, target).body);
}

std::string installed(const char* variable) {
  if (const char* value = std::getenv(variable)) return value;
  throw std::runtime_error(std::string(variable) + " is not set; run this test with ./run test");
}

std::filesystem::path source_file(const std::string& path) {
  return std::filesystem::path(MILLRACE_SOURCE_DIRECTORY) / path;
}

Shop::Shop(const std::string& brokers) : cluster(brokers) {
  for (const char* topic : {"sales", "minutes", "stamps"})
    cluster.admin.create({.name = prefix + topic, .partitions = partitions, .config = {{"retention.ms", "-1"}}});
  build_shop(topology, prefix, stall);
}

void Shop::sell(const std::string& customer, const std::string& amount, mr::Duration after_opening,
                std::optional<std::int32_t> partition) const {
  cluster.produce(prefix + "sales", {{customer, amount, opening + after_opening,
                                      partition.value_or(mr::detail::partition_for(customer, partitions))}});
}

Lines Shop::flags(const std::string& address) {
  return {"--brokers",   cluster.settings.brokers,           "--app-id",        prefix + "app", "--http", address,
          "--state-dir", directories_.emplace_back().path(), "--on-bad-record", "skip"};
}

mr::Service& Shop::start(const Lines& more_flags) {
  mr::Service& service = services_.emplace_back(topology, mr::ServiceOptions{flags() + more_flags});
  REQUIRE(service.wait_until_running(1min));
  return service;
}
