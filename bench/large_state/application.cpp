#include "application.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/chrono.h>

namespace compare {
namespace {

using namespace std::chrono_literals;
constexpr int request_timeout_ms = 30'000;

}  // namespace

Application::Application(const Setup& setup, const std::string& name, std::vector<std::string> command,
                         int input_partitions, OrderModel::Shape shape)
    : setup_(setup),
      name_(name),
      source_(name + "-orders"),
      sink_(name + "-totals"),
      command_(std::move(command)),
      model_(shape),
      group_(make_client(RD_KAFKA_CONSUMER, make_config(setup.brokers, {{"group.id", name.c_str()},
                                                                        {"isolation.level", "read_uncommitted"}}))),
      written_(input_partitions),
      read_(partitions),
      marks_(partitions) {
  create_topic(setup.brokers, source_, input_partitions);
  create_topic(setup.brokers, sink_);
  writer_.emplace(bulk_config(setup.brokers), source_);
  results_ = read_topic(setup.brokers, sink_);
}

Process& Application::start(int disk, const std::vector<std::string>& flags) {
  return launch(disk, setup_.commit_interval, flags);
}

Process& Application::start_for_bulk() { return launch(0, 2s, {}); }

Process& Application::launch(int disk, std::chrono::milliseconds commit_interval,
                             const std::vector<std::string>& flags) {
  auto command = command_;
  command.insert(command.end(),
                 {"--brokers", setup_.brokers, "--app-id", name_, "--state-dir", state_directory(disk),
                  "--commit-interval", fmt::to_string(commit_interval), "--source", source_, "--sink", sink_});
  command.insert(command.end(), flags.begin(), flags.end());
  return workers_.emplace_back(command, setup_.directory / name_ / fmt::format("start-{}", ++starts_), setup_.core);
}

void Application::kill(const Process& worker) {
  workers_.remove_if([&](const Process& each) { return &each == &worker; });
}

void Application::stop(Process& worker) {
  worker.stop();
  kill(worker);
}

std::filesystem::path Application::state_directory(int disk) const {
  return setup_.directory / name_ / fmt::format("state-{}", disk);
}

void Application::order(std::size_t customer) { write(model_.order(customer), partition_of(customer)); }

void Application::close_windows() {
  for (int partition = 0; partition < std::ssize(written_); ++partition) {
    write(model_.closing_order(partition), partition);
  }
}

void Application::write(const OrderModel::Order& order, int partition) {
  writer_->write(order.key, order.value, order.time.time_since_epoch().count(), partition);
  ++written_[partition];
}

void Application::read_results(const std::function<void(std::size_t)>& seen) {
  constexpr int most = 10'000;
  for (int taken = 0; taken < most; ++taken) {
    const Message message(rd_kafka_consumer_poll(results_.get(), taken == 0 ? 2 : 0));
    if (!message) break;
    if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      read_[message->partition] = message->offset;
      continue;
    }
    require(message->err, "read the results");
    read_[message->partition] = message->offset + 1;
    const std::size_t customer = model_.take(key_of(*message), value_of(*message));
    if (seen && message->offset >= marks_[message->partition]) seen(customer);
    last_progress_ = Clock::now();
  }
  for (Process& worker : workers_) worker.require_running();
}

void Application::mark_results() {
  for (int partition = 0; std::int64_t& end : marks_) {
    std::int64_t first = 0;
    require(
        rd_kafka_query_watermark_offsets(group_.get(), sink_.c_str(), partition++, &first, &end, request_timeout_ms),
        "find the end of the results");
  }
}

void Application::await(const std::string& what, const std::function<bool()>& step) {
  for (last_progress_ = Clock::now(); !step();) {
    if (Clock::now() - last_progress_ < 5min) continue;
    const auto fault = fmt::format("stalled before {}, with {} orders in no result", what, model_.outstanding());
    if (workers_.empty()) throw std::runtime_error("the run " + fault);
    workers_.back().fail(fault);
  }
}

std::int64_t Application::lag() {
  if (Clock::now() - committed_as_of_ > 100ms) {
    const PartitionList list(rd_kafka_topic_partition_list_new(0));
    rd_kafka_topic_partition_list_add_range(list.get(), source_.c_str(), 0, static_cast<int>(written_.size()) - 1);
    require(rd_kafka_committed(group_.get(), list.get(), request_timeout_ms), "read the group's offsets");
    std::int64_t sum = 0;
    for (int at = 0; at < list->cnt; ++at) sum += std::max<std::int64_t>(0, list->elems[at].offset);
    committed_as_of_ = Clock::now();
    if (std::exchange(committed_, sum) < sum) last_progress_ = committed_as_of_;
  }
  return std::reduce(written_.begin(), written_.end()) - committed_;
}

void Application::await_results() {
  writer_->finish();
  await("its last result", [&] {
    read_results();
    return model_.outstanding() == 0;
  });
}

void Application::finish() {
  await_results();
  while (!workers_.empty()) stop(workers_.front());
  mark_results();
  await("the end of the results", [&] {
    read_results();
    return std::ranges::equal(read_, marks_, std::greater_equal());
  });
}

}  // namespace compare
