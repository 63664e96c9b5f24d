#include <millrace/connectors/http/server.hpp>

#include <list>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http.hpp>
#include <fmt/format.h>

#include <millrace/core/error.hpp>

namespace millrace::detail::http {
namespace asio = boost::asio;
namespace web = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;

namespace {

// The limit on the request line and the fields together.
constexpr std::uint32_t most_request_bytes = 32 << 10;

class Session;

template <class Work>
auto or_failure(const Work& work) -> decltype(work()) {
  try {
    return work();
  } catch (const std::exception& error) {
    return failure(500, error.what());
  } catch (...) {
    return failure(500, "the program has thrown something that is no std::exception");
  }
}

}  // namespace

class Server::Loop {
 public:
  struct Pool {
    explicit Pool(std::size_t count) : threads(count) {}

    asio::thread_pool threads;
    std::size_t waiting = 0;
  };

  void accept();

  std::function<Reply(const Request&)> handle;
  Limits limits;
  /// Empty for plain HTTP.
  std::optional<asio::ssl::context> tls;
  /// The session that has gone longest without a request comes first.
  std::list<Session*> sessions;
  asio::thread_pool io{1};
  tcp::acceptor acceptor{io};
  asio::steady_timer pause{io};
  std::vector<std::unique_ptr<Pool>> pools;
};

namespace {

class Session : public std::enable_shared_from_this<Session> {
 public:
  Session(Server::Loop& loop, tcp::socket socket)
      : loop_(loop), stream_(std::move(socket)), position_(loop.sessions.insert(loop.sessions.end(), this)) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { close(); }

  void start() {
    if (!loop_.tls) return read();
    stream_.expires_after(loop_.limits.timeout);
    tls_.emplace(stream_, *loop_.tls);
    tls_->async_handshake(asio::ssl::stream_base::server, [self = shared_from_this()](error_code error) {
      if (!error) self->read();
    });
  }

  void close() {
    if (position_) loop_.sessions.erase(*std::exchange(position_, std::nullopt));
    stream_.close();
  }

  [[nodiscard]] bool is_idle() const { return !in_pool_; }

 private:
  void read() {
    parser_.emplace().header_limit(most_request_bytes);
    parser_->body_limit(boost::none);
    stream_.expires_after(loop_.limits.timeout);
    auto done = [self = shared_from_this()](error_code error, std::size_t) { self->on_read(error); };
    tls_ ? web::async_read_header(*tls_, buffer_, *parser_, std::move(done))
         : web::async_read_header(stream_, buffer_, *parser_, std::move(done));
  }

  void on_read(error_code error) {
    keep_alive_ = head_only_ = false;
    if (!position_ || error == web::error::end_of_stream || error == web::error::partial_message) return;
    if (error == web::error::header_limit)
      return send(failure(431, fmt::format("the request is over {} bytes", most_request_bytes)));
    if (error.category() == web::make_error_code(web::error::bad_method).category())
      return send(failure(400, "the request is not HTTP/1.1: " + error.message()));
    if (error) return;
    loop_.sessions.splice(loop_.sessions.end(), loop_.sessions, *position_);

    const web::request<web::empty_body>& head = parser_->get();
    Request request{head.method_string(), head.target()};
    for (const auto& each : head) request.fields.emplace_back(each.name_string(), each.value());
    keep_alive_ = head.keep_alive() && parser_->is_done();  // A body is never read.
    head_only_ = head.method() == web::verb::head;
    response_.version(head.version());
    Reply reply = or_failure([&] { return loop_.handle(request); });
    if (auto* deferred = std::get_if<Deferred>(&reply)) return defer(std::move(*deferred));
    send(std::get<Response>(std::move(reply)));
  }

  void defer(Deferred deferred) {
    Server::Loop::Pool& pool = *loop_.pools.at(deferred.pool);
    if (pool.waiting == loop_.limits.waiting) return send(failure(503, "too many requests are waiting"));
    ++pool.waiting;
    in_pool_ = true;
    asio::post(pool.threads,
               [&io = loop_.io, &pool, self = shared_from_this(), work = std::move(deferred.work)]() mutable {
                 Response response = or_failure(work);
                 asio::post(io, [&pool, session = std::move(self), answer = std::move(response)]() mutable {
                   --pool.waiting;
                   session->send(std::move(answer));
                 });
               });
  }

  void send(Response response) {
    in_pool_ = false;
    response_.clear();
    response_.result(response.status);
    for (const auto& [name, value] : response.fields) response_.insert(name, value);
    response_.set(web::field::cache_control, "no-store");
    response_.set("X-Content-Type-Options", "nosniff");
    response_.keep_alive(keep_alive_);
    response_.content_length(response.body.size());
    response_.body() = head_only_ ? std::string() : std::move(response.body);
    stream_.expires_after(loop_.limits.timeout);
    auto done = [self = shared_from_this()](error_code error, std::size_t) {
      std::string().swap(self->response_.body());
      if (!error) self->keep_alive_ ? self->read() : self->finish();
    };
    tls_ ? web::async_write(*tls_, response_, std::move(done)) : web::async_write(stream_, response_, std::move(done));
  }

  void finish() {
    if (!tls_) return shut_down();
    stream_.expires_after(std::chrono::seconds(1));
    tls_->async_shutdown([self = shared_from_this()](error_code) { self->shut_down(); });
  }

  // Closing a socket that has unread input resets the connection, and the client might lose the response. So the input
  // is drained first.
  void shut_down() {
    error_code ignored;
    std::ignore = stream_.socket().shutdown(tcp::socket::shutdown_send, ignored);
    stream_.expires_after(std::chrono::seconds(1));
    drain();
  }

  void drain() {
    stream_.async_read_some(buffer_.prepare(4096), [self = shared_from_this()](error_code error, std::size_t) {
      if (!error) self->drain();
    });
  }

  Server::Loop& loop_;
  boost::beast::tcp_stream stream_;
  /// Empty for plain HTTP. Timeouts are set on `stream_` in both cases.
  std::optional<asio::ssl::stream<boost::beast::tcp_stream&>> tls_;
  std::optional<std::list<Session*>::iterator> position_;
  boost::beast::flat_buffer buffer_;
  std::optional<web::request_parser<web::empty_body>> parser_;
  web::response<web::string_body> response_;
  bool keep_alive_ = false;
  bool head_only_ = false;
  bool in_pool_ = false;
};

std::optional<asio::ip::address> number_in(const std::string& host) {
  error_code error;
  const asio::ip::address number = asio::ip::make_address(host, error);
  return error ? std::nullopt : std::optional(number);
}

}  // namespace

void Server::Loop::accept() {
  acceptor.async_accept([this](error_code error, tcp::socket socket) {
    if (error) {  // An error such as a lack of file descriptors would repeat at once, so wait a little.
      pause.expires_after(std::chrono::milliseconds(100));
      return pause.async_wait([this](error_code) { accept(); });
    }
    if (sessions.size() >= limits.connections) {
      if (const auto idle = std::ranges::find_if(sessions, &Session::is_idle); idle != sessions.end()) (*idle)->close();
    }
    std::ignore = socket.set_option(tcp::no_delay(true), error);
    std::make_shared<Session>(*this, std::move(socket))->start();
    accept();
  });
}

Address resolved(const Address& address) {
  asio::io_context io;
  error_code error;
  const auto found = tcp::resolver(io).resolve(address.host, "0", tcp::resolver::passive, error);
  if (error) throw SetupError(fmt::format("cannot listen at {}: {}", address.text(), error.message()));
  const auto v4 = std::ranges::find_if(found, [](const auto& each) { return each.endpoint().address().is_v4(); });
  return {(v4 != found.end() ? v4 : found.begin())->endpoint().address().to_string(), address.port};
}

bool is_loopback(const std::string& host) {
  const auto number = number_in(host);
  return number && number->is_loopback();
}

bool is_wildcard(const std::string& host) {
  const auto number = number_in(host);
  return number && number->is_unspecified();
}

Server::Server(const Address& address, std::function<Reply(const Request&)> handle,
               const std::vector<std::size_t>& pools, const Limits& limits, const std::optional<Credentials>& tls)
    : loop_(std::make_unique<Loop>()) {
  loop_->handle = std::move(handle);
  loop_->limits = limits;
  if (tls) load_credentials(loop_->tls.emplace(asio::ssl::context::tls_server), *tls);
  try {
    loop_->acceptor = tcp::acceptor(loop_->io, {asio::ip::make_address(address.host), address.port});
  } catch (const boost::system::system_error& error) {
    throw SetupError(fmt::format("cannot listen at {}: {}", address.text(), error.code().message()));
  }
  address_ = {address.host, loop_->acceptor.local_endpoint().port()};
  for (const std::size_t threads : pools) loop_->pools.push_back(std::make_unique<Loop::Pool>(threads));
}

void Server::start() {
  asio::post(loop_->io, [this] { loop_->accept(); });
}

Server::~Server() {
  loop_->io.stop();
  loop_->io.join();
}

}  // namespace millrace::detail::http
