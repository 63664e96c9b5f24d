#pragma once

#include <memory>
#include <span>
#include <string>

#include <librdkafka/rdkafka.h>

#include <millrace/connectors/kafka/client/handles.hpp>
#include <millrace/connectors/kafka/client/kafka_settings.hpp>
#include <millrace/core/time.hpp>

namespace millrace::detail::kafka {

/// Calls a librdkafka getter that returns an array and its length. The span lives as long as `result` does.
template <class Getter, class Result>
auto items_of(Getter getter, const Result* result) {
  std::size_t count = 0;
  auto* first = getter(result, &count);
  return std::span(first, first == nullptr ? 0 : count);
}

/// Whether a request that failed with this code may succeed if it is sent again a little later.
[[nodiscard]] bool is_retriable(rd_kafka_resp_err_t code);

/// Every librdkafka client needs the same setup: merged settings, logging, OAuth tokens and tracked sockets. This class
/// does that setup, and owns one producer or consumer. Destroy all queues and topic handles that were made from a
/// client before the client itself.
class Client {
 public:
  /// Receives the delivery report of each record that a producer was given. It is called from within `poll`.
  class Deliveries {
   public:
    virtual void delivered(const rd_kafka_message_t& message) noexcept = 0;

   protected:
    ~Deliveries() = default;
  };

  /// The user's properties override `defaults`, but may not change `fixed`. `events` is a mask of the kinds that
  /// librdkafka should deliver as events on queues. Throws `SetupError`.
  Client(rd_kafka_type_t type, const KafkaSettings& settings, const Properties& defaults, const Properties& fixed,
         Deliveries* deliveries = nullptr, int events = 0);
  /// librdkafka sometimes never finishes closing a client. Then this gives up after some seconds, with a warning.
  ~Client();
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  [[nodiscard]] rd_kafka_t* get() const { return handle_.get(); }
  [[nodiscard]] TopicHandle topic(const std::string& name) const;
  [[nodiscard]] std::string property(const char* name) const;
  /// Changes a numeric setting of the running client. librdkafka does not promise that this has any effect. Use it only
  /// to gain speed, and only for a setting that librdkafka reads again later.
  void change_number(const char* name, std::int64_t value) const;
  [[nodiscard]] AdminOptions admin_options(Duration timeout) const;

  /// Keeps an object that librdkafka points into until the client has closed. That may be after the destructor.
  void keep_until_closed(std::shared_ptr<const void> object);

  /// Runs the callbacks that are waiting.
  void poll(int timeout_ms = 0) const { rd_kafka_poll(get(), timeout_ms); }

  /// The latest warning or error that librdkafka has logged. It explains why a connection could not be made.
  [[nodiscard]] std::string last_warning() const;

  /// The latest log message that names a topic which the client is not authorized to write. The errors that calls
  /// return do not name the topic.
  [[nodiscard]] std::string last_denial() const;

  /// How many connections the client has lost or failed to make, as of the last `poll`.
  [[nodiscard]] int transport_errors() const;
  /// How often the client has found all brokers down, as of the last `poll`.
  [[nodiscard]] int outages() const;

  /// From now on, logs librdkafka's warnings as warnings. Until this is called they go to the debug log, because they
  /// either end up in an error message or do not matter.
  void report_warnings();

 private:
  struct CallbackState;

  static void destroy(rd_kafka_t* handle) { rd_kafka_destroy_flags(handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE); }
  static void on_log(const rd_kafka_t* handle, int level, const char* facility, const char* text);

  static int on_connect(int socket, const sockaddr* address, int length, const char* broker, void* opaque);
  static void on_error(rd_kafka_t* handle, int code, const char* reason, void* opaque);
  static void on_token_wanted(rd_kafka_t* handle, const char* config, void* opaque);

  std::shared_ptr<CallbackState> state_;
  std::shared_ptr<const BrokerMonitor> monitor_;
  Owned<rd_kafka_t, destroy> handle_;
};

}  // namespace millrace::detail::kafka
