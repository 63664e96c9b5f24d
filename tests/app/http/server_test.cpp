#include <cstdlib>
#include <future>
#include <latch>

#include <poll.h>
#include <sys/socket.h>

#include <millrace/connectors/http/server.hpp>

#include "app/http/fixture.hpp"
#include "support/socket.hpp"

namespace {

struct Served {
  explicit Served(const http::Server::Limits& limits)
      : server({"127.0.0.1", 0}, [this](const http::Request& request) { return handle(request); }, {1}, limits) {
    server.start();
  }

  http::Reply handle(const http::Request& request) {
    if (request.target == "/throws") throw std::runtime_error("as the test says");
    if (request.target == "/large") return http::Response{.body = std::string(std::size_t{32} << 20, 'x')};
    if (request.target != "/slow") return http::json("1");
    ++deferred;
    return http::Deferred{0, [this] {
                            release.wait();
                            return http::json("2");
                          }};
  }

  [[nodiscard]] int status_of(const std::string& target) const { return fetch(server.address().text(), target).status; }

  [[nodiscard]] Socket say(const std::string& bytes) const {
    Socket socket = Socket::connect(server.address().port);
    REQUIRE(::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes));
    return socket;
  }

  std::atomic<int> deferred = 0;
  std::latch release{1};
  http::Server server;
};

// All until the server closes the connection.
std::string hear(const Socket& socket) {
  std::string all;
  std::array<char, 65536> buffer{};
  for (pollfd waiting{socket.get(), POLLIN}; ::poll(&waiting, 1, 30'000) == 1;) {
    const ssize_t size = ::recv(socket.get(), buffer.data(), buffer.size(), 0);
    if (size <= 0) return all;
    all.append(buffer.data(), size);
  }
  throw std::runtime_error("the server has kept the connection open");
}

}  // namespace

TEST_CASE("A request that is too large or no HTTP gets a JSON error, and a body is never read") {
  const Served served({});
  CHECK_THAT(hear(served.say("GET /" + std::string(40'000, 'a') + " HTTP/1.1\r\n\r\n")),
             ContainsSubstring("HTTP/1.1 431") && ContainsSubstring(R"({"error":"the request is over 32768 bytes"})"));
  CHECK_THAT(hear(served.say("\x16\x03\x01 hello\r\n\r\n")), ContainsSubstring("HTTP/1.1 400"));
  CHECK_THAT(hear(served.say("PUT / HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\nGET /throws HTTP/1.1\r\n\r\n")),
             ContainsSubstring("Connection: close") && !ContainsSubstring("500"));
  CHECK(hear(served.say("HEAD / HTTP/1.0\r\n\r\n")).ends_with("Content-Length: 2\r\n\r\n"));
  CHECK(served.status_of("/throws") == 500);
  CHECK(served.status_of("/") == 200);
}

TEST_CASE("Clients that dawdle hold up no other, and are dropped") {
  const Served served({.timeout = 1s});
  const Socket mumbler = served.say("GET / HT");
  const Socket deaf = served.say("GET /large HTTP/1.1\r\n\r\n");
  CHECK(served.status_of("/") == 200);
  CHECK(hear(mumbler).empty());
  std::this_thread::sleep_for(1s);
  CHECK(hear(deaf).size() < std::size_t{32} << 20);
}

TEST_CASE("Idle connections make way for new ones") {
  const Served served({.timeout = 1h, .connections = 4});
  std::list<Socket> idle;
  for (int count = 0; count < 20; ++count) idle.push_back(served.say("G"));
  CHECK(served.status_of("/") == 200);
  CHECK(hear(idle.front()).empty());
}

TEST_CASE("A full pool answers 503, quick requests pass it, and idle connections push none of its requests out") {
  Served served({.connections = 4, .waiting = 2});
  auto first = std::async([&] { return served.status_of("/slow"); });
  auto second = std::async([&] { return served.status_of("/slow"); });
  CHECK(eventually([&] { return served.deferred == 2; }));
  const http::Response refusal = fetch(served.server.address().text(), "/slow");
  CHECK(refusal.status == 503);
  CHECK(http::field(refusal.fields, "retry-after") == "1");
  CHECK(served.status_of("/") == 200);
  std::list<Socket> idle;
  for (int count = 0; count < 10; ++count) idle.push_back(served.say("G"));
  CHECK(hear(idle.front()).empty());
  served.release.count_down();
  CHECK(first.get() == 200);
  CHECK(second.get() == 200);
}

TEST_CASE("Only an endpoint that allows it is reached through the proxy that the environment names") {
  // The variables must be set before the server's threads start. Each test case has a process of its own.
  const int port = free_port();
  const Socket silent_proxy = Socket::listen(port);
  ::setenv("http_proxy", ("http://" + loopback(port)).c_str(), 1);
  ::unsetenv("no_proxy");
  ::unsetenv("NO_PROXY");
  {
    const Served served({});
    CHECK(served.status_of("/") == 200);
    const http::Endpoint proxied{.url = "http://" + served.server.address().text(), .may_use_proxy = true};
    CHECK_THROWS_AS(http::Client().send(proxied, {.target = "/"}, 1s), http::Unreachable);
  }
  ::unsetenv("http_proxy");
}

TEST_CASE("The client says why it has no response") {
  const std::string closed = Served({}).server.address().text();
  CHECK(fetch(closed, "/").body == closed + " does not answer: Connection refused");
  const Served served({});
  const http::Endpoint limited{.url = "http://" + served.server.address().text(), .max_response_bytes = 1000};
  CHECK_THROWS_AS(http::Client().send(limited, {.target = "/large"}, 10s), http::Unusable);
}

TEST_CASE("An address needs its host and its port") {
  CHECK(http::Address::parse("[::1]:80").text() == "[::1]:80");
  CHECK(http::Address::parse(":80").text() == "0.0.0.0:80");
  CHECK(http::Address::parse("my_host-1.example:0").text() == "my_host-1.example:0");
  for (const char* wrong :
       {"8080", "host", "host:", "host:65536", "http://host:80", "::1:80", "a b:1", "ann@host:80", "a,b:80", "a%41:80"})
    CHECK_THROWS_AS(http::Address::parse(wrong), mr::SetupError);
}
