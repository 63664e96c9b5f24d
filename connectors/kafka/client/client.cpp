#include <millrace/connectors/kafka/client/client.hpp>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <thread>
#include <vector>

#include <fmt/format.h>
#include <syslog.h>

#include <millrace/connectors/kafka/client/broker_monitor.hpp>
#include <millrace/connectors/kafka/client/config.hpp>
#include <millrace/connectors/kafka/client/connections.hpp>
#include <millrace/connectors/kafka/client/security_check.hpp>
#include <millrace/core/error.hpp>
#include <millrace/core/log.hpp>

namespace millrace::detail::kafka {
namespace {

using Message = std::array<char, 512>;

// Every client repeats these messages while a broker is away, and then either recovers or fails a call.
bool tells_of_absent_broker(std::string_view facility, std::string_view message) {
  constexpr std::array<std::string_view, 8> facilities{"REQTMOUT", "GETPID", "ADDOFFSETS", "ENDTXN",
                                                       "TXNERR",   "FATAL",  "SESSTMOUT",  "MSGTMOUT"};
  const auto has = [&](std::string_view text) { return message.find(text) != std::string_view::npos; };
  if (facility == "FAIL") return !has("SASL authentication error") && !has("certificate");
  return std::ranges::count(facilities, facility) > 0;
}

// While an admin request waits for a broker that is down, librdkafka reconnects without its back-off, which takes a
// whole core and floods that broker's host. Each broker has a thread of its own, so this pause delays no other.
void pace_connections() {
  constexpr std::chrono::milliseconds least_interval{20};
  thread_local std::chrono::steady_clock::time_point next;
  std::this_thread::sleep_until(next);
  next = std::chrono::steady_clock::now() + least_interval;
}

}  // namespace

bool is_retriable(rd_kafka_resp_err_t code) {
  constexpr std::array retriable{RD_KAFKA_RESP_ERR__TIMED_OUT,
                                 RD_KAFKA_RESP_ERR__TRANSPORT,
                                 RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE,
                                 RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN,
                                 RD_KAFKA_RESP_ERR__RESOLVE,
                                 RD_KAFKA_RESP_ERR__DESTROY_BROKER,
                                 RD_KAFKA_RESP_ERR__WAIT_COORD,
                                 RD_KAFKA_RESP_ERR__UNKNOWN_BROKER,
                                 RD_KAFKA_RESP_ERR__NOENT,  // No partition of those asked about has a leader.
                                 RD_KAFKA_RESP_ERR_NETWORK_EXCEPTION,
                                 RD_KAFKA_RESP_ERR_BROKER_NOT_AVAILABLE,
                                 RD_KAFKA_RESP_ERR_REPLICA_NOT_AVAILABLE,
                                 RD_KAFKA_RESP_ERR_KAFKA_STORAGE_ERROR,
                                 RD_KAFKA_RESP_ERR_LISTENER_NOT_FOUND,
                                 RD_KAFKA_RESP_ERR_FENCED_LEADER_EPOCH,
                                 RD_KAFKA_RESP_ERR_UNKNOWN_LEADER_EPOCH,
                                 RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_ID,
                                 RD_KAFKA_RESP_ERR_THROTTLING_QUOTA_EXCEEDED,
                                 RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION,
                                 RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC,
                                 RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART,
                                 RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE,
                                 RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION,
                                 RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE,
                                 RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT,
                                 RD_KAFKA_RESP_ERR_NOT_CONTROLLER,
                                 RD_KAFKA_RESP_ERR_NOT_COORDINATOR,
                                 RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE,
                                 RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS,
                                 RD_KAFKA_RESP_ERR_UNSTABLE_OFFSET_COMMIT};
  return std::ranges::find(retriable, code) != retriable.end();
}

Client::Client(rd_kafka_type_t type, const KafkaSettings& settings, const Properties& defaults, const Properties& fixed,
               Deliveries* deliveries, int events)
    : deliveries_(deliveries), oauth_token_(settings.oauth_token), monitor_(settings.monitor) {
  check_security_settings(settings);
  Config conf(settings, defaults, fixed);
  rd_kafka_conf_set_opaque(conf.get(), this);
  rd_kafka_conf_set_log_cb(conf.get(), &Client::on_log);
  rd_kafka_conf_set_events(conf.get(), events);
  rd_kafka_conf_set_error_cb(conf.get(), &Client::on_error);
  rd_kafka_conf_set_connect_cb(conf.get(), &Client::on_connect);
  rd_kafka_conf_set_closesocket_cb(conf.get(),
                                   [](int socket, void*) { return Connections::of_process().close(socket); });
  if (oauth_token_) {
    rd_kafka_conf_set_oauthbearer_token_refresh_cb(conf.get(), &Client::on_token_wanted);
    rd_kafka_conf_enable_sasl_queue(conf.get(), 1);
  }
  if (deliveries != nullptr) {
    rd_kafka_conf_set_dr_msg_cb(conf.get(), [](rd_kafka_t*, const rd_kafka_message_t* message, void* self) {
      static_cast<Client*>(self)->deliveries_->delivered(*message);
    });
  }

  Message why{};
  handle_.reset(rd_kafka_new(type, conf.get(), why.data(), why.size()));
  if (!handle_) throw SetupError(fmt::format("the Kafka client cannot start: {}", why.data()));
  conf.release();
  // This fails only if another SASL mechanism is configured, and then no token is needed.
  if (oauth_token_) Failure(rd_kafka_sasl_background_callbacks_enable(get())).reset();
}

TopicHandle Client::topic(const std::string& name) const {
  TopicHandle topic(rd_kafka_topic_new(get(), name.c_str(), nullptr));
  if (!topic) throw SystemFault(fmt::format("topic '{}': {}", name, rd_kafka_err2str(rd_kafka_last_error())));
  return topic;
}

std::string Client::property(const char* name) const {
  Message value{};
  std::size_t size = value.size();
  rd_kafka_conf_get(rd_kafka_conf(get()), name, value.data(), &size);
  return value.data();
}

void Client::change_number(const char* name, std::int64_t value) const {
  Message ignored{};
  rd_kafka_conf_set(const_cast<rd_kafka_conf_t*>(rd_kafka_conf(get())), name, std::to_string(value).c_str(),
                    ignored.data(), ignored.size());
}

AdminOptions Client::admin_options(Duration timeout) const {
  AdminOptions options(rd_kafka_AdminOptions_new(get(), RD_KAFKA_ADMIN_OP_ANY));
  Message ignored{};
  rd_kafka_AdminOptions_set_request_timeout(options.get(), static_cast<int>(timeout.count()), ignored.data(),
                                            ignored.size());
  return options;
}

std::string Client::last_warning() const {
  const std::scoped_lock lock(mutex_);
  return last_warning_;
}

std::string Client::last_denial() const {
  const std::scoped_lock lock(mutex_);
  return last_denial_;
}

// librdkafka calls this on its own threads.
int Client::on_connect(int socket, const sockaddr* address, int length, const char* broker, void* self) {
  const auto& client = *static_cast<Client*>(self);
  pace_connections();
  if (client.monitor_ && client.monitor_->is_unresponsive(broker)) return EHOSTDOWN;
  return Connections::of_process().connect(socket, address, length, broker, client);
}

// Errors are only counted here. Every error that matters is also returned by a call, or logged by librdkafka.
void Client::on_error(rd_kafka_t* /*handle*/, int code, const char* reason, void* self) {
  if (code == RD_KAFKA_RESP_ERR__TRANSPORT) ++static_cast<Client*>(self)->transport_errors_;
  if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) ++static_cast<Client*>(self)->outages_;
  log::debug(reason);
}

void Client::on_token_wanted(rd_kafka_t* handle, const char* /*config*/, void* self) {
  auto& client = *static_cast<Client*>(self);
  std::string fault;
  try {
    const OAuthToken token = client.oauth_token_();
    std::vector<const char*> extensions;
    for (const auto& [name, value] : token.extensions)
      extensions.insert(extensions.end(), {name.c_str(), value.c_str()});
    Message why{};
    if (rd_kafka_oauthbearer_set_token(handle, token.value.c_str(), millis(token.expires), token.principal.c_str(),
                                       extensions.data(), extensions.size(), why.data(), why.size()) == 0) {
      return;
    }
    fault = why.data();
  } catch (const std::exception& error) {
    fault = error.what();
  }
  log::warning("there is no OAUTHBEARER token: " + fault);
  rd_kafka_oauthbearer_set_token_failure(handle, ("no token: " + fault).c_str());
}

// librdkafka calls this on its own threads.
void Client::on_log(const rd_kafka_t* handle, int level, const char* facility, const char* text) {
  auto& self = *static_cast<Client*>(rd_kafka_opaque(handle));
  std::string_view message = text;
  if (const std::size_t end = message.find("]: "); message.starts_with("[thrd:") && end != std::string_view::npos) {
    message.remove_prefix(end + 3);
  }
  // The user's settings go to both producers and consumers, and each kind warns about the settings of the other.
  const bool is_warning = level <= LOG_WARNING && std::string_view(facility) != "CONFWARN";
  const std::scoped_lock lock(self.mutex_);
  if (is_warning) self.last_warning_ = message;
  if (is_warning && std::string_view(facility) == "ADDPARTS" &&
      message.ends_with(rd_kafka_err2str(RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED))) {
    self.last_denial_ = message;
  }
  const bool is_reported =
      is_warning && self.reporting_ && !(self.monitor_ && tells_of_absent_broker(facility, message));
  log::write(is_reported ? log::Level::warning : log::Level::debug, fmt::format("kafka: {}", message));
}

}  // namespace millrace::detail::kafka
