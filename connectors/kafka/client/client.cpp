#include <millrace/connectors/kafka/client/client.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <mutex>
#include <thread>
#include <vector>

#include <fmt/format.h>
#include <syslog.h>

#include <millrace/connectors/kafka/client/broker_monitor.hpp>
#include <millrace/connectors/kafka/client/config.hpp>
#include <millrace/connectors/kafka/client/connections.hpp>
#include <millrace/connectors/kafka/client/security_check.hpp>
#include <millrace/connectors/kafka/client/timed_caller.hpp>
#include <millrace/core/error.hpp>
#include <millrace/core/log.hpp>

namespace millrace::detail::kafka {
namespace {

using Message = std::array<char, 512>;

constexpr std::chrono::seconds longest_close{5};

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

// librdkafka's threads use this. It outlives a client that could not be closed.
struct Client::CallbackState {
  const Client* owner = nullptr;
  Deliveries* deliveries = nullptr;
  std::weak_ptr<const BrokerMonitor> monitor;
  std::vector<std::shared_ptr<const void>> kept;
  std::atomic<int> transport_errors = 0;
  std::atomic<int> outages = 0;
  std::atomic<bool> reporting = false;

  std::mutex token_mutex;
  std::function<OAuthToken()> oauth_token;

  std::mutex log_mutex;
  std::string last_warning;
  std::string last_denial;
};

Client::Client(rd_kafka_type_t type, const KafkaSettings& settings, const Properties& defaults, const Properties& fixed,
               Deliveries* deliveries, int events)
    : state_(std::make_shared<CallbackState>()), monitor_(settings.monitor) {
  state_->owner = this;
  state_->deliveries = deliveries;
  state_->monitor = monitor_;
  state_->oauth_token = settings.oauth_token;
  check_security_settings(settings);
  Config conf(settings, defaults, fixed);
  rd_kafka_conf_set_opaque(conf.get(), state_.get());
  rd_kafka_conf_set_log_cb(conf.get(), &Client::on_log);
  rd_kafka_conf_set_events(conf.get(), events);
  rd_kafka_conf_set_error_cb(conf.get(), &Client::on_error);
  rd_kafka_conf_set_connect_cb(conf.get(), &Client::on_connect);
  rd_kafka_conf_set_closesocket_cb(conf.get(),
                                   [](int socket, void*) { return Connections::of_process().close(socket); });
  if (settings.oauth_token) {
    rd_kafka_conf_set_oauthbearer_token_refresh_cb(conf.get(), &Client::on_token_wanted);
    rd_kafka_conf_enable_sasl_queue(conf.get(), 1);
  }
  if (deliveries != nullptr) {
    rd_kafka_conf_set_dr_msg_cb(conf.get(), [](rd_kafka_t*, const rd_kafka_message_t* message, void* opaque) {
      static_cast<CallbackState*>(opaque)->deliveries->delivered(*message);
    });
  }

  Message why{};
  handle_.reset(rd_kafka_new(type, conf.get(), why.data(), why.size()));
  if (!handle_) throw SetupError(fmt::format("the Kafka client cannot start: {}", why.data()));
  conf.release();
  // This fails only if another SASL mechanism is configured, and then no token is needed.
  if (settings.oauth_token) Failure(rd_kafka_sasl_background_callbacks_enable(get())).reset();
}

// rd_kafka_destroy waits until nothing refers to a broker any more, and librdkafka now and then leaks such a reference.
Client::~Client() {
  try {
    auto close = [state = state_, handle = std::move(handle_)]() mutable {
      handle.reset();
      return true;
    };
    if (TimedCaller().call(longest_close, std::move(close))) return;
    log::warning(fmt::format("a Kafka client did not close within {} s, so it is left behind", longest_close.count()));
    const std::scoped_lock lock(state_->token_mutex);
    state_->oauth_token = nullptr;
  } catch (const std::exception& no_thread) {
    log::debug(no_thread.what());  // The handle has been destroyed on this thread instead.
  }
}

void Client::keep_until_closed(std::shared_ptr<const void> object) { state_->kept.push_back(std::move(object)); }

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
  const std::scoped_lock lock(state_->log_mutex);
  return state_->last_warning;
}

std::string Client::last_denial() const {
  const std::scoped_lock lock(state_->log_mutex);
  return state_->last_denial;
}

int Client::transport_errors() const { return state_->transport_errors; }
int Client::outages() const { return state_->outages; }
void Client::report_warnings() { state_->reporting = true; }

// librdkafka calls this on its own threads.
int Client::on_connect(int socket, const sockaddr* address, int length, const char* broker, void* opaque) {
  const auto& state = *static_cast<CallbackState*>(opaque);
  pace_connections();
  if (const auto monitor = state.monitor.lock(); monitor && monitor->is_unresponsive(broker)) return EHOSTDOWN;
  return Connections::of_process().connect(socket, address, length, broker, state.owner);
}

// Errors are only counted here. Every error that matters is also returned by a call, or logged by librdkafka.
void Client::on_error(rd_kafka_t* /*handle*/, int code, const char* reason, void* opaque) {
  if (code == RD_KAFKA_RESP_ERR__TRANSPORT) ++static_cast<CallbackState*>(opaque)->transport_errors;
  if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) ++static_cast<CallbackState*>(opaque)->outages;
  log::debug(reason);
}

void Client::on_token_wanted(rd_kafka_t* handle, const char* /*config*/, void* opaque) {
  auto& state = *static_cast<CallbackState*>(opaque);
  const std::scoped_lock lock(state.token_mutex);
  if (!state.oauth_token) return;
  std::string fault;
  try {
    const OAuthToken token = state.oauth_token();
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
  auto& state = *static_cast<CallbackState*>(rd_kafka_opaque(handle));
  std::string_view message = text;
  if (const std::size_t end = message.find("]: "); message.starts_with("[thrd:") && end != std::string_view::npos) {
    message.remove_prefix(end + 3);
  }
  // The user's settings go to both producers and consumers, and each kind warns about the settings of the other.
  const bool is_warning = level <= LOG_WARNING && std::string_view(facility) != "CONFWARN";
  const std::scoped_lock lock(state.log_mutex);
  if (is_warning) state.last_warning = message;
  if (is_warning && std::string_view(facility) == "ADDPARTS" &&
      message.ends_with(rd_kafka_err2str(RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED))) {
    state.last_denial = message;
  }
  const bool is_reported =
      is_warning && state.reporting && (state.monitor.expired() || !tells_of_absent_broker(facility, message));
  log::write(is_reported ? log::Level::warning : log::Level::debug, fmt::format("kafka: {}", message));
}

}  // namespace millrace::detail::kafka
