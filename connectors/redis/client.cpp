#include <millrace/connectors/redis/client.hpp>

#include <boost/redis/connection.hpp>
#include <boost/redis/src.hpp>
#include <fmt/format.h>

#include <millrace/connectors/http/message.hpp>

namespace millrace::detail::redis {

namespace br = boost::redis;

struct Client::Link {
  explicit Link(const RedisOptions& options) {
    const http::Address address = http::Address::parse(options.address);
    config.addr = {address.host, std::to_string(address.port)};
    config.username = options.user;
    config.password = options.password;
    config.database_index = options.database;
    config.clientname = "millrace";
    config.health_check_interval = config.reconnect_wait_interval = {};
    connection.async_run(config, [this](boost::system::error_code error) { lost = error; });
  }

  // An unfinished call refers to these members, so they must be destroyed after the context.
  br::config config;
  br::request request;
  br::generic_response response;
  std::optional<boost::system::error_code> lost;
  std::optional<boost::system::error_code> outcome;
  boost::asio::io_context context;
  br::connection connection{context, br::logger(br::logger::level::disabled)};
};

Client::Client(RedisOptions options) : options_(std::move(options)) {
  // The message leaves the address out, because a URL given by mistake may hold a password.
  if (!http::Address::try_parse(options_.address)) throw SetupError("the address of Redis must be HOST:PORT");
}

Client::~Client() = default;

std::vector<std::string> Client::call(std::string_view command, const std::vector<std::string>& arguments) {
  if (link_) link_->context.poll();
  if (!link_ || link_->lost) link_ = std::make_unique<Link>(options_);
  Link& link = *link_;
  link.request.clear();
  link.request.push_range(command, arguments);
  link.response = {};
  link.outcome.reset();
  link.connection.async_exec(link.request, link.response,
                             [&link](boost::system::error_code error, std::size_t) { link.outcome = error; });
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
  while (!link.outcome && !link.lost && link.context.run_one_until(deadline) > 0) {
  }
  if (!link.outcome || *link.outcome || link.response.has_error()) {
    link.context.poll();
    const std::string cause = link.response.has_error() ? link.response.error().diagnostic
                              : link.lost               ? link.lost->message()
                              : link.outcome            ? link.outcome->message()
                                                        : "it does not answer";
    const bool is_refused = link.lost == br::error::resp3_hello;
    link_.reset();
    throw Error(fmt::format("Redis at {}: {}", options_.address,
                            is_refused ? "it refuses the user, the password or the database" : cause));
  }
  std::vector<std::string> reply;
  for (const auto& node : link.response.value()) {
    if (!br::resp3::is_aggregate(node.data_type)) reply.push_back(node.value);
  }
  return reply;
}

}  // namespace millrace::detail::redis
