#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <string>

#include <librdkafka/rdkafka.h>

#include <millrace/connectors/kafka/client/kafka_settings.hpp>
#include <millrace/core/time.hpp>

namespace millrace::detail::kafka {

template <auto Destroy>
struct Destroyer {
  void operator()(auto* handle) const { Destroy(handle); }
};

/// Owns a librdkafka object, and frees it with `Destroy`.
template <class T, auto Destroy>
using Owned = std::unique_ptr<T, Destroyer<Destroy>>;

using Queue = Owned<rd_kafka_queue_t, rd_kafka_queue_destroy>;
using Event = Owned<rd_kafka_event_t, rd_kafka_event_destroy>;
using TopicHandle = Owned<rd_kafka_topic_t, rd_kafka_topic_destroy>;
using Failure = Owned<rd_kafka_error_t, rd_kafka_error_destroy>;
using PartitionList = Owned<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy>;

using AdminOptions = Owned<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy>;
using GroupMetadata = Owned<rd_kafka_consumer_group_metadata_t, rd_kafka_consumer_group_metadata_destroy>;

/// Calls a librdkafka getter that returns an array and its length. The span lives as long as `result` does.
template <class Getter, class Result>
auto items_of(Getter getter, const Result* result) {
  std::size_t count = 0;
  auto* first = getter(result, &count);
  return std::span(first, first == nullptr ? 0 : count);
}

/// Whether the same request may succeed a little later.
[[nodiscard]] bool is_retriable(rd_kafka_resp_err_t code);

/// A librdkafka producer or consumer, with its log sent to ours. Whatever is made from it must go before it does.
class Client {
 public:
  /// Hears what became of each record that a producer was given, from within `poll`.
  class Deliveries {
   public:
    virtual void delivered(const rd_kafka_message_t& message) noexcept = 0;

   protected:
    ~Deliveries() = default;
  };

  /// The user's properties override `defaults`, and may not touch `fixed`. `events` are those that its queues give as
  /// such. Throws `SetupError`.
  Client(rd_kafka_type_t type, const KafkaSettings& settings, const Properties& defaults, const Properties& fixed,
         Deliveries* deliveries = nullptr, int events = 0);

  [[nodiscard]] rd_kafka_t* get() const { return handle_.get(); }
  [[nodiscard]] TopicHandle topic(const std::string& name) const;
  [[nodiscard]] std::string property(const char* name) const;
  /// Changes a setting of the running client. librdkafka does not promise that this has any effect, so use it only to
  /// gain speed, and only for a number that it reads anew.
  void change_number(const char* name, std::int64_t value) const;
  [[nodiscard]] AdminOptions admin_options(Duration timeout) const;

  /// Serves callbacks.
  void poll(int timeout_ms = 0) const { rd_kafka_poll(get(), timeout_ms); }

  /// The newest complaint about a connection, for the message that gives up on it.
  [[nodiscard]] std::string last_warning() const;

  /// The newest complaint that names a topic which it may not write. No call's error names that topic.
  [[nodiscard]] std::string last_denial() const;

  /// How many connections it has lost or failed to make, as of the last `poll`.
  [[nodiscard]] int transport_errors() const { return transport_errors_; }
  /// How often it has found all brokers down, as of the last `poll`.
  [[nodiscard]] int outages() const { return outages_; }

  /// From now on, complaints are worth a warning: before, they are part of one error or of none.
  void report_warnings() { reporting_ = true; }

 private:
  static void destroy(rd_kafka_t* handle) { rd_kafka_destroy_flags(handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE); }
  static void on_log(const rd_kafka_t* handle, int level, const char* facility, const char* text);

  static int on_connect(int socket, const sockaddr* address, int length, const char* broker, void* self);
  static void on_error(rd_kafka_t* handle, int code, const char* reason, void* self);
  static void on_token_wanted(rd_kafka_t* handle, const char* config, void* self);

  Deliveries* deliveries_;
  std::function<OAuthToken()> oauth_token_;
  std::atomic<int> transport_errors_ = 0;
  std::atomic<int> outages_ = 0;
  mutable std::mutex mutex_;
  std::string last_warning_;
  std::string last_denial_;
  std::atomic<bool> reporting_ = false;
  std::shared_ptr<const BrokerMonitor> monitor_;
  Owned<rd_kafka_t, destroy> handle_;
};

}  // namespace millrace::detail::kafka
