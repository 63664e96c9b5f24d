// Reads events that carry only a user's id, and looks up each user in an HTTP service.
#include <millrace/asio.hpp>
#include <millrace/millrace.hpp>

#include "http.hpp"

using namespace std::chrono_literals;
namespace mr = millrace;

struct UserChanged {
  std::string user_id;
};
BOOST_HANA_ADAPT_STRUCT(UserChanged, user_id);

// NOLINTNEXTLINE(bugprone-exception-escape): the lambdas run within mr::main, which catches what they throw
int main(int argc, char** argv) {
  std::string service;

  const auto fetch = [&service](const UserChanged& change) -> boost::asio::awaitable<mr::Json> {
    const http::Request request{service, "/users/" + http::segment(change.user_id)};
    co_return mr::Json::parse(co_await http::send(request));
  };
  const auto build = [&](mr::Topology& topology) {
    topology.stream<UserChanged>("user-changes", {.key = &UserChanged::user_id})
        .look_up("users", mr::on_asio(fetch), {.concurrency = 64, .timeout = 2s, .keep_key_order = true})
        .to("users");
  };
  return mr::main({.about = "Looks up each user who has changed",
                   .flags = {{"--service", &service, "HOST:PORT of the service that has the users", true}},
                   .build = build},
                  argc, argv);
}
