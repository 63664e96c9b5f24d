#include <millrace/connectors/kafka/fetch/batch/broker_fetcher.hpp>

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <millrace/core/log.hpp>

namespace millrace::detail::kafka {
namespace {

using namespace std::chrono_literals;

// A broker holds a fetch until one of its partitions has records. A long wait costs an idle worker least and adds no
// latency, but only if the fetch lists all partitions.
constexpr Duration long_fetch_wait = 500ms;
constexpr Duration short_fetch_wait = 10ms;
// Partitions are opened in bursts, so fetches stay short for this long after each.
constexpr Duration opening_burst = 1s;
// Once an answer is this late, the broker's partitions may have new leaders.
constexpr Duration suspicious_delay = 1s;

constexpr std::size_t least_response = std::size_t{64} << 10;
constexpr std::size_t least_partition_fetch = std::size_t{16} << 10;
constexpr std::size_t largest_partition_fetch = std::size_t{2} << 20;

FetchState::Instant steady_now() { return std::chrono::steady_clock::now(); }

bool is_caught_up(const FetchState& state) {
  const std::int64_t stable_end = state.queue().last_stable_offset;
  return stable_end >= 0 && state.next_offset() >= stable_end;
}

}  // namespace

Awaitable<> BrokerFetcher::run() {
  for (;;) {
    if (const auto left = std::chrono::ceil<Duration>(resume_at_ - steady_now()); left > 0ms) {
      co_await alarm_.sleep(left);
      continue;
    }
    choose_partitions();
    is_poll_ =
        has_left_out_ && std::ranges::all_of(requested_, [](const auto& each) { return is_caught_up(*each.state); });
    const auto until_poll = std::chrono::ceil<Duration>(polled_at_ + short_fetch_wait - steady_now());
    if (requested_.empty() || (is_poll_ && until_poll > 0ms)) {
      // After setting the flag, look once more, because a reader may have made room just before.
      if (has_left_out_ && !context_.awaits_demand.exchange(true)) continue;
      const Duration longest = !requested_.empty() ? until_poll : has_left_out_ ? 50ms : Duration(1h);
      co_await alarm_.sleep(longest);
      continue;
    }
    if (is_poll_) polled_at_ = steady_now();
    try {
      co_await serve();
    } catch (const SystemFault&) {
      for (const Requested& requested : requested_) requested.state->fail(std::current_exception());
      connection_.close();
      context_.wakeup.notify();
    } catch (const std::runtime_error& error) {
      resume_at_ = steady_now() + on_failure(error);
    }
    is_long_poll_ = false;
  }
}

void BrokerFetcher::choose_partitions() {
  requested_.clear();
  has_left_out_ = false;
  const FetchState::Instant now = steady_now();
  for (const std::shared_ptr<FetchState>& state : context_.partitions) {
    if (state->broker() != broker_) continue;
    if (now >= state->retry_at() && has_room(*state)) {
      requested_.push_back({state, state->generation()});
    } else {
      has_left_out_ = true;
    }
  }
}

bool BrokerFetcher::has_room(const FetchState& state) const {
  const FetchQueue& queue = state.queue();
  if (context_.buffers.available() == 0) return queue.reader_is_waiting && queue.bytes() == 0;
  return queue.bytes() <= partition_bytes() / 2;
}

// A partition may have one fetch being read, one and a half in its queue, and one batch decompressed.
std::size_t BrokerFetcher::partition_bytes() const {
  const std::size_t share = context_.settings.limits.total_bytes / std::max<std::size_t>(context_.partitions.size(), 1);
  return context_.settings.partition_bytes.value_or(
      std::clamp(share / 4, least_partition_fetch, largest_partition_fetch));
}

Duration BrokerFetcher::max_wait() const {
  if (is_poll_) return 0ms;
  const Duration longest = context_.settings.limits.longest_wait.value_or(long_fetch_wait);
  const bool is_hurried = has_left_out_ || steady_now() - context_.last_opened_at < opening_burst;
  return is_hurried ? std::min(longest, short_fetch_wait) : longest;
}

// A request may name a partition only once, so a second reader of the same partition goes first in the next request.
void BrokerFetcher::index_requested(bool by_id) {
  index_.clear();
  std::erase_if(requested_, [&](const Requested& requested) {
    const auto& [topic, partition] = requested.state->partition();
    if (index_.try_emplace({by_id ? requested.state->topic_id() : topic, partition}, index_.size()).second)
      return false;
    std::ranges::stable_partition(context_.partitions, [&](const auto& state) { return state == requested.state; });
    has_left_out_ = true;
    return true;
  });
}

std::vector<PartitionRequest> BrokerFetcher::requests() const {
  std::vector<PartitionRequest> all;
  all.reserve(requested_.size());
  for (const std::size_t bytes = partition_bytes(); const Requested& requested : requested_)
    all.push_back(requested.state->request(bytes));
  return all;
}

// Returns null if the partition has moved or been closed since the request was sent.
FetchState* BrokerFetcher::find_requested(std::string_view topic, std::int32_t partition) const {
  const auto found = index_.find({topic, partition});
  if (found == index_.end()) throw Malformed("it answers about a partition that it was not asked about");
  const Requested& requested = requested_[found->second];
  return requested.is_current() ? requested.state.get() : nullptr;
}

Awaitable<> BrokerFetcher::serve() {
  const auto listed = context_.cluster.brokers.find(broker_);
  if (listed == context_.cluster.brokers.end()) throw ConnectionError("the cluster no longer lists it");
  const BrokerAddress address = listed->second;
  if (!connection_.is_open() || connection_.address() != address) {
    connection_.close();
    if (context_.is_unresponsive(address)) throw ConnectionError("it does not answer");
    co_await connection_.open(address);
    co_return;
  }
  const auto is_validated = [](const Requested& requested) { return !requested.state->needs_validation(); };
  if (std::ranges::all_of(requested_, is_validated)) {
    co_await fetch();
  } else {
    std::erase_if(requested_, is_validated);
    co_await validate();
  }
  failures_ = 0;
  after_answers();
}

Awaitable<> BrokerFetcher::validate() {
  if (!connection_.supports(api::offset_for_leader_epoch)) {
    for (const Requested& requested : requested_) requested.state->skip_validation();
    co_return;
  }
  index_requested(false);
  const Connection::Response response = co_await connection_.call(epoch_ends_request(requests()));
  const std::vector<EpochEnd> ends = read_epoch_ends(response.body);
  if (ends.size() != requested_.size()) throw Malformed("it leaves partitions out of its answer");
  for (const EpochEnd& end : ends) {
    if (FetchState* state = find_requested(end.topic, end.partition)) state->on_epoch_end(end, steady_now());
  }
  context_.wakeup.notify();
}

Awaitable<> BrokerFetcher::fetch() {
  const auto has_id = [](const Requested& requested) { return !requested.state->topic_id().empty(); };
  std::int16_t version = connection_.version_of(api::fetch);
  if (!std::ranges::all_of(requested_, has_id)) version = std::min<std::int16_t>(version, first_fetch_with_ids - 1);
  index_requested(version >= first_fetch_with_ids);

  // The response and the copies of its parts must fit, for all brokers at once. A broker sends one batch in any case.
  const FetchSettings& settings = context_.settings;
  const std::size_t room = context_.buffers.available() / 2 / context_.cluster.brokers.size();
  const std::size_t max_bytes = std::min(std::max(room, least_response), settings.response_bytes);
  const FetchOptions options{max_wait(), settings.min_bytes, static_cast<std::int32_t>(max_bytes), settings.rack};
  is_long_poll_ = options.max_wait > short_fetch_wait;
  // The partitions' own fields and their lists of aborted transactions come on top of the batches.
  const std::size_t largest = std::max(max_bytes, settings.limits.largest_batch) + max_bytes + 1024 * requested_.size();

  Connection::Response response;
  try {
    response = co_await connection_.call(fetch_request(version, options, requests()), options.max_wait, largest);
  } catch (const ResponseTooLarge&) {
    throw oversized_batch_error(fmt::format("cannot fetch from the broker at {}", connection_.address().text()),
                                settings.limits.largest_batch);
  }
  is_long_poll_ = is_long_poll_cancelled_ = false;
  FetchResponse fetched = read_fetch(version, response.body);
  deliver(fetched);
  if (fetched.throttle <= 0ms) co_return;
  log::debug(fmt::format("broker {} throttles fetches for {}", broker_, to_string(fetched.throttle)));
  resume_at_ = steady_now() + fetched.throttle;
}

void BrokerFetcher::deliver(FetchResponse& response) {
  const FetchState::Instant now = steady_now();
  for (const Requested& requested : requested_) {
    if (response.error != 0 && requested.is_current()) requested.state->on_error(response.error, now);
  }
  bool has_news = response.error != 0;
  std::set<const FetchState*> served;
  for (FetchedPartition& fetched : response.partitions) {
    FetchState* state = find_requested(fetched.topic, fetched.partition);
    if (state == nullptr) continue;
    const std::int64_t offset = state->next_offset();
    has_news |= state->on_fetched(fetched, context_.buffers, now);
    if (state->next_offset() != offset) served.insert(state);
  }
  if (!served.empty()) {
    // A broker fills its response from the front of the request, so those that it has served go to the back.
    std::ranges::stable_partition(context_.partitions,
                                  [&](const auto& state) { return !served.contains(state.get()); });
    // While memory is short, each further fetch needs a reader that is still waiting after this one.
    if (context_.buffers.available() == 0) {
      for (const auto& state : context_.partitions) state->queue().reader_is_waiting = false;
    }
  }
  if (has_news) context_.wakeup.notify();
}

void BrokerFetcher::after_answers() {
  if (std::ranges::any_of(requested_, [](const Requested& requested) { return requested.state->needs_metadata(); }))
    context_.refresh_metadata();
  const auto has_moved = [&](const Requested& requested) {
    return requested.state->broker() != broker_ && requested.state->broker() != no_broker;
  };
  if (std::ranges::any_of(requested_, has_moved)) context_.on_assignment();
}

// Returns how long to wait before the next request.
Duration BrokerFetcher::on_failure(const std::runtime_error& error) {
  is_long_poll_ = false;
  if (std::exchange(is_long_poll_cancelled_, false)) {
    connection_.close();
    return 0ms;
  }
  for (const Requested& requested : requested_) {
    if (requested.is_current()) requested.state->leave_replica();
  }
  after_answers();
  context_.refresh_metadata();
  return context_.close_after_failure(connection_, error, ++failures_);
}

// A request cannot be taken back, but its connection can be closed.
void BrokerFetcher::on_assignment() {
  alarm_.wake();
  if (!is_long_poll_) return;
  const auto is_here = [&](const auto& state) { return state->broker() == broker_; };
  if (std::ranges::count_if(context_.partitions, is_here) == std::ranges::count_if(requested_, &Requested::is_current))
    return;
  is_long_poll_cancelled_ = true;
  connection_.interrupt();
}

void BrokerFetcher::check_timeout() {
  const Duration overdue = connection_.overdue();
  if (overdue < suspicious_delay) return;
  context_.refresh_metadata();
  if (overdue >= context_.connections.settings.timeout || context_.is_unresponsive(connection_.address()))
    connection_.interrupt();
}

}  // namespace millrace::detail::kafka
