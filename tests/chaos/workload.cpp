#include "chaos/workload.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>

#include <fmt/format.h>

#include "chaos/model.hpp"

using End = millrace::detail::kafka::Admin::End;

namespace chaos {

Workload::Workload(const std::string& brokers, std::uint64_t seed, Watch watch, std::int32_t replicas)
    : cluster(brokers),
      watch_(std::move(watch)),
      feeder_(brokers, create_topics(replicas), seed, replicas > 1 ? quick_failover() : ClientSettings()),
      reader_(brokers, topic(""), replicas > 1 ? quick_failover() : ClientSettings(), output_topics) {}

// Returns the name of the input topic.
std::string Workload::create_topics(std::int32_t replicas) {
  const millrace::detail::Properties forever{{"retention.ms", "-1"}};
  for (const char* name : output_topics) cluster.admin.create({topic(name), 1, replicas, forever});
  cluster.admin.create({topic("payments"), partitions, replicas, forever});
  return topic("payments");
}

Lines Workload::command(const std::string& verb, const std::string& brokers) const {
  return {"chaos_program", verb, "--brokers", brokers, "--app-id", app_id, "--prefix", topic("")};
}

void Workload::poll() {
  watch_();
  reader_.poll();
}

bool Workload::advances(std::chrono::seconds timeout) {
  // Formatted times sort in time order. A window closes a little after its end, so a window that starts a second
  // earlier still needs new input.
  const std::string start = format_time(feeder_.event_time() - 1000);
  std::size_t next = reader_.seen().size();
  return eventually(
      [&] {
        poll();
        for (; next < reader_.seen().size(); ++next) {
          const Output& output = reader_.seen()[next];
          if (output.topic == "chains" && output.key.substr(output.key.find('@') + 1) >= start) return true;
        }
        return false;
      },
      timeout);
}

void Workload::pause_during(const std::function<void()>& outage) {
  reader_.pause();
  outage();
  for (const char* name : output_topics) std::ignore = cluster.admin.offset({topic(name), 0}, End::high);
  reader_.resume();
}

// The model gets the payments that the topic holds. After a restart of the broker, they may differ slightly from those
// that were sent.
std::size_t Workload::end_input() {
  if (!input_size_) {
    std::map<std::string, Payment> sent;
    for (const Payment& payment : feeder_.stop()) sent.emplace(to_json(payment), payment);
    std::vector<Payment> held;
    for (const Cluster::Message& message : cluster.read(topic("payments"))) {
      held.push_back(sent.at(message.value.value_or("")));
    }
    if (held.size() != sent.size()) {
      fmt::println("the broker holds {} payments where {} were sent", held.size(), sent.size());
    }
    feeder_.close_windows();
    expected_ = model(held, upgraded_at_);
    input_size_ = held.size() + partitions;
  }
  return *input_size_;
}

bool Workload::completes() {
  end_input();
  for (std::size_t judged = 0;;) {
    const auto more_has_come = [&] {
      poll();
      return reader_.seen().size() > judged;
    };
    if (!eventually(more_has_come)) return false;
    judged = reader_.seen().size();
    if (compare(expected_, reader_.seen()).lost == 0) return true;
  }
}

Verdict Workload::verdict() {
  end_input();
  for (const char* name : output_topics) {
    const std::int64_t end = cluster.admin.offset({topic(name), 0}, End::high);
    const auto all_is_read = [&] {
      reader_.poll();
      return reader_.has_reached(name, end);
    };
    if (!eventually(all_is_read)) throw std::runtime_error("cannot read to the end of " + topic(name));
  }
  return compare(expected_, reader_.seen());
}

}  // namespace chaos
