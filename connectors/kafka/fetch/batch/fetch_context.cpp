#include <millrace/connectors/kafka/fetch/batch/fetch_context.hpp>

#include <fmt/format.h>

#include <millrace/connectors/kafka/client/broker_monitor.hpp>
#include <millrace/core/log.hpp>
#include <millrace/engine/io/clock.hpp>

namespace millrace::detail::kafka {

FetchContext::FetchContext(const KafkaSettings& kafka, const Wakeup& readers)
    : settings(kafka),
      monitor(kafka.monitor),
      wakeup(readers),
      buffers(settings.limits.total_bytes),
      connections(kafka, buffers) {}

bool FetchContext::is_unresponsive(const BrokerAddress& address) const {
  return monitor && monitor->is_unresponsive(address.text());
}

// One failure is routine, because brokers close idle connections. A worker's monitor reports the brokers that are away,
// so a worker warns only of a broker that answers the monitor and keeps failing here.
Duration FetchContext::close_after_failure(Connection& connection, const std::runtime_error& error,
                                           std::uint64_t failures) const {
  constexpr std::uint64_t failures_unknown_to_monitor = 20;
  bool is_reported = failures == 2 || (failures >= 100 && log::worth_repeating(failures));
  if (monitor && dynamic_cast<const AuthenticationError*>(&error) == nullptr) {
    is_reported = failures % failures_unknown_to_monitor == 0 && !is_unresponsive(connection.address()) &&
                  elapsed(monitor->writable_since(), SystemClock().now(), std::chrono::seconds(10));
  }
  const auto* system_error = dynamic_cast<const boost::system::system_error*>(&error);
  const std::string why = connection.was_interrupted() ? "it does not answer"
                          : system_error != nullptr    ? system_error->code().message()
                                                       : error.what();
  log::write(
      is_reported ? log::Level::warning : log::Level::debug,
      fmt::format("cannot fetch from the broker at {}, and will keep trying: {}", connection.address().text(), why));
  connection.close();
  return Duration(10 << std::min<std::uint64_t>(failures, 6));
}

}  // namespace millrace::detail::kafka
