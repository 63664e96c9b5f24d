#include <millrace/connectors/redis/client.hpp>

#include <boost/redis/connection.hpp>
#include <boost/redis/src.hpp>
#include <fmt/format.h>

#include <millrace/connectors/http/message.hpp>

namespace millrace::detail::redis {

namespace br = boost::redis;

namespace {

namespace ssl = boost::asio::ssl;

// Boost.Redis has no setting for the server's name (SNI), so OpenSSL calls this as the handshake starts.
void name_the_server(const SSL* session, int event, int /*result*/) {
  if (event != SSL_CB_HANDSHAKE_START) return;
  if (const char* host = X509_VERIFY_PARAM_get0_host(SSL_CTX_get0_param(SSL_get_SSL_CTX(session)), 0))
    SSL_set_tlsext_host_name(const_cast<SSL*>(session), host);
}

ssl::context tls_context(const RedisOptions& options, const std::string& host) {
  ssl::context context(ssl::context::tls_client);
  if (!options.tls) return context;
  boost::system::error_code error;
  const auto require = [&](std::string_view what) {
    if (error) throw Error(fmt::format("Redis at {}: cannot use {}: {}", options.address, what, error.message()));
  };
  SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
  SSL_CTX_set_info_callback(context.native_handle(), name_the_server);
  context.set_verify_mode(ssl::verify_peer);
  X509_VERIFY_PARAM* checks = SSL_CTX_get0_param(context.native_handle());
  if (X509_VERIFY_PARAM_set1_ip_asc(checks, host.c_str()) != 1 &&
      X509_VERIFY_PARAM_set1_host(checks, host.data(), host.size()) != 1)
    throw Error(fmt::format("Redis at {}: no certificate can have this host's name", options.address));
  if (options.ca_file.empty()) {
    context.set_default_verify_paths();
  } else {
    std::ignore = context.load_verify_file(options.ca_file, error);
    require("the CA file " + options.ca_file);
  }
  if (options.certificate_file.empty()) return context;
  // OpenSSL would otherwise ask on the terminal for the passphrase of an encrypted key.
  context.set_password_callback([](std::size_t, ssl::context::password_purpose) { return std::string(); });
  std::ignore = context.use_certificate_chain_file(options.certificate_file, error);
  require("the certificate in " + options.certificate_file);
  std::ignore = context.use_private_key_file(options.certificate_file, ssl::context::pem, error);
  require("the key in " + options.certificate_file);
  return context;
}

}  // namespace

struct Client::Link {
  Link(const RedisOptions& options, const http::Address& address)
      : connection(context, tls_context(options, address.host), br::logger(br::logger::level::disabled)) {
    config.use_ssl = options.tls;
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
  br::connection connection;
};

Client::Client(RedisOptions options) : options_(std::move(options)) {
  // The message leaves the address out, because a URL given by mistake may hold a password.
  if (!http::Address::try_parse(options_.address)) throw SetupError("the address of Redis must be HOST:PORT");
  if (!options_.tls && !(options_.ca_file.empty() && options_.certificate_file.empty()))
    throw SetupError("Redis is given a file for TLS, so it needs .tls = true");
}

Client::~Client() = default;

std::vector<std::string> Client::call(std::string_view command, const std::vector<std::string>& arguments) {
  if (link_) link_->context.poll();
  if (!link_ || link_->lost) link_ = std::make_unique<Link>(options_, http::Address::parse(options_.address));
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
