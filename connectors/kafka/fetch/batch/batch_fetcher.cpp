#include <millrace/connectors/kafka/fetch/batch/batch_fetcher.hpp>

#include <thread>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>

#include <millrace/connectors/kafka/fetch/batch/batch_reader.hpp>
#include <millrace/connectors/kafka/fetch/batch/broker_fetcher.hpp>
#include <millrace/connectors/kafka/fetch/batch/metadata_fetcher.hpp>

namespace millrace::detail::kafka {
namespace {

constexpr Duration timeout_check_interval{500};

class BatchFetcher final : public Fetcher {
 public:
  BatchFetcher(const KafkaSettings& settings, EndWatcher& ends, const Wakeup& wakeup)
      : context_(settings, wakeup),
        shared_{.ends = ends,
                .buffers = context_.buffers,
                .largest_batch = settings.fetch_limits.largest_batch,
                .on_demand = [this] { on_demand(); },
                .on_close = [this](const FetchQueue& queue) { post([this, closed = &queue] { remove(closed); }); }} {
    context_.refresh_metadata = [this] { metadata_.refresh(); };
    context_.on_assignment = [this] { on_assignment(); };
    spawn(metadata_.run());
    spawn(check_timeouts());
    thread_ = std::jthread([this](const std::stop_token& stop) {
      const std::stop_callback on_stop(stop, [this] { context_.connections.io.stop(); });
      context_.connections.io.run();
    });
  }

  std::unique_ptr<Reader> open(const PartitionRange& range) override {
    const auto queue = std::make_shared<FetchQueue>();
    post([this, state = std::make_shared<FetchState>(range, queue)] { add(state); });
    return std::make_unique<BatchReader>(shared_, range, queue);
  }

 private:
  // These two run on the readers' thread, and all below them on the fetcher's.
  void post(std::function<void()> work) { boost::asio::post(context_.connections.io, std::move(work)); }

  void on_demand() {
    if (!context_.awaits_demand || !context_.awaits_demand.exchange(false)) return;
    post([this] {
      for (auto& [id, broker] : brokers_) broker.on_demand();
    });
  }

  // A coroutine ends only by an exception that it cannot handle, such as `bad_alloc`. Every reader then throws that.
  void spawn(Awaitable<> coroutine) {
    boost::asio::co_spawn(context_.connections.io, std::move(coroutine), [this](const std::exception_ptr& error) {
      failure_ = error;
      for (const auto& state : context_.partitions) state->fail(error);
      context_.wakeup.notify();
    });
  }

  void add(const std::shared_ptr<FetchState>& state) {
    if (failure_) state->fail(failure_);
    context_.partitions.push_back(state);
    context_.last_opened_at = std::chrono::steady_clock::now();
    state->follow(context_.cluster);
    if (state->needs_metadata()) metadata_.refresh();
    if (state->broker() != no_broker) fetcher_of(state->broker()).on_assignment();
  }

  void remove(const FetchQueue* queue) {
    const auto closed =
        std::ranges::find(context_.partitions, queue, [](const auto& state) { return &state->queue(); });
    (*closed)->finish();
    context_.partitions.erase(closed);
  }

  BrokerFetcher& fetcher_of(std::int32_t broker) {
    const auto [place, is_new] = brokers_.try_emplace(broker, context_, broker);
    if (is_new) spawn(place->second.run());
    return place->second;
  }

  void on_assignment() {
    for (const auto& state : context_.partitions) {
      if (state->broker() != no_broker) fetcher_of(state->broker());
    }
    for (auto& [id, broker] : brokers_) broker.on_assignment();
  }

  Awaitable<> check_timeouts() {
    for (;;) {
      co_await timeout_alarm_.sleep(timeout_check_interval);
      metadata_.check_timeout();
      for (auto& [id, broker] : brokers_) broker.check_timeout();
    }
  }

  FetchContext context_;
  BatchReader::Shared shared_;
  MetadataFetcher metadata_{context_};
  std::map<std::int32_t, BrokerFetcher> brokers_;
  Alarm timeout_alarm_{context_.connections.io};
  std::exception_ptr failure_;
  std::jthread thread_;
};

}  // namespace

std::unique_ptr<Fetcher> make_batch_fetcher(const KafkaSettings& settings, EndWatcher& ends, const Wakeup& wakeup) {
  return std::make_unique<BatchFetcher>(settings, ends, wakeup);
}

}  // namespace millrace::detail::kafka
