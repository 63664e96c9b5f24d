// A small asynchronous HTTP client on Boost.Beast, for use with `on_asio`. It opens a connection for each request.
#include "http.hpp"

#include <format>

#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <boost/url/authority_view.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include <millrace/engine/operators/async/attempt.hpp>

namespace asio = boost::asio;
namespace web = boost::beast::http;

asio::awaitable<std::string> http::send(Request request) {
  web::request<web::string_body> message(request.body.empty() ? web::verb::get : web::verb::post, request.target, 11,
                                         request.body);
  const auto set = [&](const char* name, const std::string& value) {
    if (value.find_first_of("\r\n") == std::string::npos && !value.empty()) message.set(name, value);
  };
  set("Host", request.server);
  set("Content-Type", request.body.empty() ? "" : "application/json");
  set("Idempotency-Key", request.idempotency_key);
  set("traceparent", request.traceparent);
  message.prepare_payload();

  const boost::urls::authority_view server(request.server);
  const std::string host = server.host_address();
  const std::string port = server.port();
  asio::ip::tcp::socket socket(co_await asio::this_coro::executor);
  asio::ip::tcp::resolver resolver(socket.get_executor());
  const auto addresses = co_await resolver.async_resolve(host, port);
  co_await asio::async_connect(socket, addresses);
  co_await web::async_write(socket, message);
  boost::beast::flat_buffer buffer;
  web::response<web::string_body> answer;
  co_await web::async_read(socket, buffer, answer);

  const unsigned status = answer.result_int();
  if (status / 100 == 2) co_return answer.body();
  const std::string error = std::format("{} answered {} for {}", request.server, status, request.target);
  if (status / 100 == 4 && status != 408 && status != 429) throw millrace::PermanentFailure(error);
  throw millrace::Error(error);
}

std::string http::segment(std::string_view text) {
  // Dots are encoded too, so that ".." cannot lead to another path.
  return boost::urls::encode(text, boost::urls::unreserved_chars - "._~");
}
