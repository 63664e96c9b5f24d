#pragma once

#include <list>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <millrace/connectors/http/client.hpp>

#include "app/http/shop.hpp"
#include "support/cluster.hpp"
#include "support/process.hpp"

namespace mr = millrace;
namespace http = millrace::detail::http;
using namespace std::chrono_literals;
using Catch::Matchers::ContainsSubstring;

/// The status is 0 if nothing has answered.
http::Response fetch(const std::string& address, const std::string& target, const http::Fields& fields = {});
mr::Json fetch_json(const std::string& address, const std::string& target);

/// Returns the path of a tool that `./run test` installs. Throws if the environment variable is not set.
std::string installed(const char* variable);

std::filesystem::path source_file(const std::string& path);

/// The shop's topics on a broker.
class Shop {
 public:
  static constexpr std::int32_t partitions = 4;
  /// 2026-04-10T14:00:00Z
  static constexpr mr::Time opening{1'775'829'600'000ms};

  explicit Shop(const std::string& brokers = test_brokers());

  /// Writes a sale. By default it goes to the partition that Kafka's Java producer would choose.
  void sell(const std::string& customer, const std::string& amount, mr::Duration after_opening,
            std::optional<std::int32_t> partition = {}) const;

  /// Returns the flags for a new worker, which has a state directory of its own.
  [[nodiscard]] Lines flags(const std::string& address = "127.0.0.1:0");
  [[nodiscard]] Lines command(const std::string& address) {
    return Lines{"shop_program", "run", "--prefix", prefix} + flags(address);
  }
  /// Starts a service, and returns once it is running.
  mr::Service& start(const Lines& more_flags = {});

  Cluster cluster;
  std::string prefix = cluster.name("shop") + "-";
  std::atomic<bool> stall = true;
  mr::Topology topology;

 private:
  std::list<mr::detail::TemporaryDirectory> directories_;
  std::list<mr::Service> services_;
};
