#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/thread_pool.hpp>

#include <millrace/connectors/kafka/network/buffer_pool.hpp>
#include <millrace/connectors/kafka/network/connection_error.hpp>
#include <millrace/connectors/kafka/network/connection_settings.hpp>
#include <millrace/connectors/kafka/network/sasl.hpp>

namespace millrace::detail::kafka {

template <class T = void>
using Awaitable = boost::asio::awaitable<T>;

/// What the connections of one thread share.
struct ConnectionContext {
  /// The pool must outlive this object. Throws `SetupError`.
  ConnectionContext(const KafkaSettings& kafka, BufferPool& pool);

  ConnectionSettings settings;
  BufferPool& buffers;
  std::optional<boost::asio::ssl::context> tls;
  std::optional<SaslCredentials> sasl;
  boost::asio::io_context io{1};
};

/// A response is larger than its caller allows.
class ResponseTooLarge : public ConnectionError {
 public:
  ResponseTooLarge() : ConnectionError("its response is too large") {}
};

/// A connection to one broker, with TLS and SASL, for one request at a time. It has no timer: its owner watches
/// `overdue`, and calls `interrupt`.
///
/// The coroutines throw `ConnectionError`, `Malformed` or a socket's `system_error`, and the owner must then call
/// `close`. They throw `SystemFault` if the broker is too old.
class Connection {
 public:
  struct Response {
    BufferPool::Buffer buffer;
    /// What follows the correlation id.
    std::string_view body;
  };

  /// This is enough for the metadata of about half a million partitions.
  static constexpr std::size_t largest_usual_response = std::size_t{32} << 20;

  explicit Connection(ConnectionContext& context) : context_(context), socket_(context.io) {}

  [[nodiscard]] bool is_open() const { return socket_.is_open(); }
  /// The address that `open` was last given.
  [[nodiscard]] const BrokerAddress& address() const { return address_; }

  /// Connects, and authenticates.
  Awaitable<> open(BrokerAddress address);
  void close();

  [[nodiscard]] bool supports(const Api& api) const;
  /// Returns the newest version that both sides support.
  [[nodiscard]] std::int16_t version_of(const Api& api) const;

  /// The broker may hold the request for `wait` before it counts as overdue. If the SASL session is about to expire,
  /// this authenticates again first.
  Awaitable<Response> call(Request request, Duration wait = {}, std::size_t largest = largest_usual_response);

  /// For how long the broker has owed an answer and sent nothing.
  [[nodiscard]] Duration overdue() const;
  /// Makes the coroutine that is using the connection fail.
  void interrupt();
  /// Whether `interrupt` has been called since `open`.
  [[nodiscard]] bool was_interrupted() const { return was_interrupted_; }

 private:
  using Steady = std::chrono::steady_clock;
  using Socket = boost::asio::ip::tcp::socket;

  template <class Work>
  Awaitable<std::invoke_result_t<Work>> in_background(Work work);
  Awaitable<> connect();
  void open_socket(const boost::asio::ip::tcp& protocol);
  Awaitable<> start_tls();
  Awaitable<> authenticate();
  Awaitable<Response> exchange(Request request, Duration wait, std::size_t largest);
  Awaitable<> receive(std::span<char> into);
  void expect_progress(Duration after = {});

  ConnectionContext& context_;
  BrokerAddress address_;
  Socket socket_;
  std::optional<boost::asio::ssl::stream<Socket&>> tls_;
  std::map<std::int16_t, VersionRange> versions_;
  /// Counts the attempts to connect, so that each starts with another of the host's IP addresses.
  std::size_t attempts_ = 0;
  std::uint32_t correlation_id_ = 0;
  std::optional<Steady::time_point> progress_due_at_;
  std::optional<Steady::time_point> authenticate_at_;
  bool was_interrupted_ = false;
  /// It exists only during `in_background`.
  std::optional<boost::asio::thread_pool> background_;
};

}  // namespace millrace::detail::kafka
