#include <millrace/connectors/http/client.hpp>

#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http.hpp>
#include <fmt/format.h>

namespace millrace::detail::http {
namespace asio = boost::asio;
namespace web = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;
using boost::system::system_error;

namespace {

constexpr std::size_t most_idle = 32;
constexpr std::uint64_t largest_answer = std::uint64_t{64} << 20;

}  // namespace

// Only Beast's asynchronous calls have deadlines, so each is run to its end on the connection's own context. All throw
// `system_error`.
class Client::Connection {
 public:
  using Deadline = std::chrono::steady_clock::time_point;

  Connection(const Address& to, Deadline deadline) {
    const auto endpoints = tcp::resolver(io_).resolve(to.host, std::to_string(to.port), tcp::resolver::numeric_service);
    stream_.expires_at(deadline);
    stream_.async_connect(endpoints, Note{error_});
    finish();
    stream_.socket().set_option(tcp::no_delay(true));
  }

  web::response<web::string_body> exchange(const web::request<web::string_body>& request, Deadline deadline) {
    stream_.expires_at(deadline);
    web::async_write(stream_, request, Note{error_});
    finish();
    web::response_parser<web::string_body> parser;
    parser.body_limit(largest_answer);
    parser.skip(request.method() == web::verb::head);
    web::async_read(stream_, buffer_, parser, Note{error_});
    finish();
    return parser.release();
  }

 private:
  struct Note {
    void operator()(error_code outcome, const auto& /*more*/) const { error = outcome; }
    error_code& error;
  };

  void finish() {
    io_.restart();
    io_.run();
    if (error_) throw system_error(error_);
  }

  asio::io_context io_{1};
  boost::beast::tcp_stream stream_{io_};
  boost::beast::flat_buffer buffer_;
  error_code error_;
};

Client::Client() = default;
Client::~Client() = default;

Response Client::send(const Address& to, const Request& request, std::chrono::milliseconds patience) {
  const Connection::Deadline deadline = std::chrono::steady_clock::now() + patience;
  web::request<web::string_body> message(web::string_to_verb(request.method), request.target, 11, request.body);
  message.set(web::field::host, to.text());
  for (const auto& [name, value] : request.fields) message.set(name, value);
  message.prepare_payload();

  std::unique_lock lock(mutex_);
  auto kept = idle_.extract(to.text());
  lock.unlock();
  for (std::unique_ptr<Connection> connection = kept ? std::move(kept.mapped()) : nullptr;; connection.reset()) {
    const bool is_new = !connection;
    try {
      if (is_new) connection = std::make_unique<Connection>(to, deadline);
      web::response<web::string_body> answer = connection->exchange(message, deadline);
      Response response{static_cast<int>(answer.result_int()), {}, std::move(answer.body())};
      for (const auto& each : answer) response.fields.emplace_back(each.name_string(), each.value());
      lock.lock();
      if (idle_.size() == most_idle) idle_.erase(idle_.begin());
      if (answer.keep_alive()) idle_.emplace(to.text(), std::move(connection));
      return response;
    } catch (const system_error& error) {
      const bool late = error.code() == boost::beast::error::timeout;
      if (late) throw Unreachable(fmt::format("{} has not answered within {} ms", to.text(), patience.count()));
      if (is_new) throw Unreachable(fmt::format("{} does not answer: {}", to.text(), error.code().message()));
    }
  }
}

}  // namespace millrace::detail::http
