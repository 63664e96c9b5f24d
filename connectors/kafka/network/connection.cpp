#include <millrace/connectors/kafka/network/connection.hpp>

#include <array>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <fcntl.h>
#include <fmt/format.h>

#include <millrace/connectors/kafka/network/tls.hpp>

namespace millrace::detail::kafka {
namespace {

using boost::asio::redirect_error;
using boost::asio::use_awaitable;
using boost::asio::ip::tcp;

// The limit for responses before the broker is trusted. It also catches a listener that speaks another protocol.
constexpr std::size_t largest_handshake_response = std::size_t{1} << 20;

// A broker sends TLS records of 16 KiB one at a time, and waking for each costs more than decrypting it. So within a
// large response, the socket counts as readable only once it has this many bytes.
constexpr int tls_low_watermark = 128 << 10;
// Asio and OpenSSL may already hold up to this much of what is still to be read.
constexpr std::size_t most_buffered_by_tls = std::size_t{64} << 10;

template <class Work>
Awaitable<std::invoke_result_t<Work>> as_coroutine(Work work) {
  co_return work();
}

tcp::resolver::results_type resolve(const BrokerAddress& address) {
  boost::asio::io_context unused;
  return tcp::resolver(unused).resolve(address.host, std::to_string(address.port), tcp::resolver::numeric_service);
}

SaslResponse accepted(SaslResponse response) {
  if (response.error != 0) throw AuthenticationError("SASL authentication failed: " + response.error_message);
  return response;
}

}  // namespace

ConnectionContext::ConnectionContext(const KafkaSettings& kafka, BufferPool& pool) : settings(kafka), buffers(pool) {
  if (settings.tls) tls.emplace(make_tls_context(*settings.tls).release());
  if (settings.sasl) sasl.emplace(*settings.sasl);
}

// Runs work that may block on a thread of its own, so that the other connections go on meanwhile.
template <class Work>
Awaitable<std::invoke_result_t<Work>> Connection::in_background(Work work) {
  auto result = co_await boost::asio::co_spawn(background_.emplace(1), as_coroutine(std::move(work)), use_awaitable);
  background_.reset();
  co_return result;
}

Awaitable<> Connection::open(BrokerAddress address) {
  address_ = std::move(address);
  was_interrupted_ = false;
  co_await connect();
  if (context_.tls) co_await start_tls();
  const Response versions = co_await exchange(api_versions_request(), {}, largest_handshake_response);
  versions_ = read_api_versions(versions.body);
  if (context_.sasl) co_await authenticate();
}

Awaitable<> Connection::connect() {
  expect_progress();
  const auto found = co_await in_background([this] { return resolve(address_); });
  const std::string& family = context_.settings.address_family;
  std::vector<tcp::endpoint> endpoints;
  for (const auto& entry : found) {
    if (family == "any" || (family == "v4") == entry.endpoint().address().is_v4())
      endpoints.push_back(entry.endpoint());
  }

  boost::system::error_code error = boost::asio::error::host_not_found;
  for (std::size_t tried = 0; error && tried < endpoints.size(); ++tried) {
    const tcp::endpoint& endpoint = endpoints[attempts_++ % endpoints.size()];
    expect_progress();
    try {
      open_socket(endpoint.protocol());
    } catch (const boost::system::system_error& unusable) {
      error = unusable.code();  // The machine may lack IPv6.
      continue;
    }
    co_await socket_.async_connect(endpoint, redirect_error(use_awaitable, error));
  }
  if (error) throw ConnectionError(error.message());
}

void Connection::open_socket(const tcp& protocol) {
  socket_.close();
  socket_.open(protocol);
  ::fcntl(socket_.native_handle(), F_SETFD, FD_CLOEXEC);
  socket_.set_option(tcp::no_delay(true));
  socket_.set_option(Socket::keep_alive(true));
  if (const int size = context_.settings.receive_buffer) socket_.set_option(Socket::receive_buffer_size(size));
  if (const int size = context_.settings.send_buffer) socket_.set_option(Socket::send_buffer_size(size));
}

Awaitable<> Connection::start_tls() {
  tls_.emplace(socket_, *context_.tls);
  expect_host(tls_->native_handle(), address_.host, *context_.settings.tls);
  expect_progress();
  boost::system::error_code error;
  co_await tls_->async_handshake(boost::asio::ssl::stream_base::client, redirect_error(use_awaitable, error));
  if (error && error.category() != boost::asio::error::get_ssl_category()) throw ConnectionError(error.message());
  if (context_.settings.tls->verifies_certificate) check_certificate(tls_->native_handle(), !error);
  if (error) throw AuthenticationError("the TLS handshake failed: " + error.message());
}

// The same requests serve to authenticate again on a connection that is in use (KIP-368).
Awaitable<> Connection::authenticate() {
  const std::unique_ptr<SaslExchange> sasl = co_await in_background([this] { return context_.sasl->begin_exchange(); });
  std::ignore = version_of(api::sasl_authenticate);  // This throws if the broker is too old.
  const Steady::time_point began = Steady::now();
  Response response =
      co_await exchange(sasl_handshake_request(context_.sasl->mechanism()), {}, largest_handshake_response);
  SaslResponse last = accepted(read_sasl_handshake(response.body));
  for (std::optional<std::string> message; (message = sasl->respond(last.challenge));) {
    response = co_await exchange(sasl_authenticate_request(*message), {}, largest_handshake_response);
    last = accepted(read_sasl_authenticate(response.body));
  }
  // By 85% of the session, the token that it began with has been renewed. A broker refuses a second attempt within 1 s.
  const Duration lifetime = std::min<Duration>(last.session_lifetime, std::chrono::days(1));
  authenticate_at_.reset();
  if (lifetime > Duration::zero())
    authenticate_at_ = std::max(began + lifetime * 85 / 100, Steady::now() + std::chrono::seconds(1));
}

void Connection::close() {
  background_.reset();
  tls_.reset();
  boost::system::error_code ignored;
  std::ignore = socket_.close(ignored);
  progress_due_at_.reset();
  authenticate_at_.reset();
}

void Connection::interrupt() {
  was_interrupted_ = true;
  boost::system::error_code ignored;
  std::ignore = socket_.close(ignored);
}

bool Connection::supports(const Api& api) const {
  const auto range = versions_.find(api.key);
  return range != versions_.end() && range->second.oldest <= api.newest && range->second.newest >= api.oldest;
}

std::int16_t Connection::version_of(const Api& api) const {
  if (supports(api)) return std::min(api.newest, versions_.at(api.key).newest);
  throw SystemFault(
      fmt::format("the broker at {} supports no version of the {} request from {} to {}. Run with --fetcher librdkafka",
                  address_.text(), api.name, api.oldest, api.newest));
}

Awaitable<Connection::Response> Connection::call(Request request, Duration wait, std::size_t largest) {
  if (authenticate_at_ && Steady::now() >= *authenticate_at_) co_await authenticate();
  co_return co_await exchange(std::move(request), wait, largest);
}

Awaitable<Connection::Response> Connection::exchange(Request request, Duration wait, std::size_t largest) {
  const auto correlation_id = static_cast<std::int32_t>(++correlation_id_);
  const std::string frame = request.framed(correlation_id, context_.settings.client_id);
  expect_progress(wait);
  if (tls_) {
    co_await boost::asio::async_write(*tls_, boost::asio::buffer(frame), use_awaitable);
  } else {
    co_await boost::asio::async_write(socket_, boost::asio::buffer(frame), use_awaitable);
  }

  std::array<char, 8> head{};
  co_await receive(head);
  FieldReader in({head.data(), head.size()});
  const auto size_with_id = in.number<std::int32_t>();
  if (size_with_id < 4 || in.number<std::int32_t>() != correlation_id)
    throw Malformed("it does not answer as a Kafka broker does; check -X security.protocol");
  const auto size = static_cast<std::size_t>(size_with_id - 4);
  if (size > largest) throw ResponseTooLarge();
  Response response{context_.buffers.take(size)};
  response.body = {response.buffer.bytes().data(), size};
  co_await receive(response.buffer.bytes().first(size));
  progress_due_at_.reset();
  co_return response;
}

Awaitable<> Connection::receive(std::span<char> into) {
  const Steady::time_point began = Steady::now();
  const std::size_t size = into.size();
  for (bool is_raised = false; !into.empty();) {
    // On a slow link, the wait for that many bytes would look as if the broker had stopped answering. A link
    // counts as fast above 1 KiB a millisecond.
    const auto is_fast = [&] {
      return std::cmp_greater((size - into.size()) >> 10, (Steady::now() - began) / Duration(1));
    };
    const bool raises = tls_ && into.size() > tls_low_watermark + most_buffered_by_tls && is_fast();
    if (std::exchange(is_raised, raises) != raises)
      socket_.set_option(Socket::receive_low_watermark(raises ? tls_low_watermark : 1));
    const boost::asio::mutable_buffer rest(into.data(), into.size());
    if (tls_) {
      into = into.subspan(co_await tls_->async_read_some(rest, use_awaitable));
    } else {
      into = into.subspan(co_await socket_.async_read_some(rest, use_awaitable));
    }
    expect_progress();
  }
}

void Connection::expect_progress(Duration after) {
  if (was_interrupted_) throw ConnectionError("it was interrupted");
  progress_due_at_ = Steady::now() + after;
}

Duration Connection::overdue() const {
  if (!progress_due_at_) return Duration::zero();
  return std::max(Duration::zero(), std::chrono::floor<Duration>(Steady::now() - *progress_due_at_));
}

}  // namespace millrace::detail::kafka
