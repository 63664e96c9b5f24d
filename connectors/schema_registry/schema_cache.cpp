#include <millrace/connectors/schema_registry/schema_cache.hpp>

#include <array>
#include <atomic>

#include <millrace/codec/reflect/short_text.hpp>
#include <millrace/core/log.hpp>

namespace millrace::detail {
namespace {

constexpr std::size_t most_cached = 10'000;
constexpr std::chrono::minutes failure_max_age{1};
constexpr Duration longest_pause{2000};

std::atomic<std::uint64_t> caches_made = 0;

// Each thread keeps its last few readings, so that reading a record takes no lock.
struct RecentReading {
  std::uint64_t serial = 0;
  std::string id;
  std::shared_ptr<const Reading> reading;
};

}  // namespace

SchemaCache::SchemaCache(std::function<Reading(const std::string&)> fetch)
    : serial_(++caches_made), fetch_(std::move(fetch)) {}

const Reading* SchemaCache::find(std::string_view id, Duration timeout) {
  thread_local std::array<RecentReading, 8> recent;
  thread_local std::size_t next_slot = 0;
  for (const RecentReading& each : recent) {
    if (each.serial == serial_ && same_text(each.id, id)) return each.reading.get();
  }
  bool is_permanent = false;
  std::shared_ptr<const Reading> reading = look_up(id, timeout, is_permanent);
  if (!reading) return nullptr;
  return (recent[next_slot++ % recent.size()] = {is_permanent ? serial_ : 0, std::string(id), std::move(reading)})
      .reading.get();
}

std::shared_ptr<const Reading> SchemaCache::look_up(std::string_view id, Duration timeout, bool& is_permanent) {
  std::unique_lock lock(mutex_);
  const auto known = entries_.find(id);
  const bool is_new =
      known == entries_.end() || (timeout == Duration::zero() && Steady::now() > known->second.expires_at);
  if (is_new) {
    if (entries_.size() >= most_cached)
      std::erase_if(entries_, [](const auto& each) { return each.second.reading && !each.second.is_local; });
    entries_[wanted_.emplace_back(id)] = {};
    if (!thread_.joinable()) thread_ = std::jthread([this](const std::stop_token& stop) { fetch_loop(stop); });
    changed_.notify_all();
  }
  Entry entry;
  // Wait briefly for a new id. Most responses arrive at once, and a task that gave up now would sleep for longer.
  changed_.wait_for(lock, is_new && !away_ ? std::max(timeout, Duration(20)) : timeout, [&] {
    if (const auto found = entries_.find(id); found != entries_.end()) entry = found->second;
    return entry.reading || !entry.refusal.empty();
  });
  if (!entry.refusal.empty()) {
    entries_.erase(std::string(id));
    throw SystemFault(entry.refusal);
  }
  is_permanent = entry.expires_at == Steady::time_point::max();
  return entry.reading;
}

void SchemaCache::put(const std::string& id, Reading reading) {
  const std::scoped_lock lock(mutex_);
  entries_[id] = {.reading = std::make_shared<Reading>(std::move(reading)), .is_local = true};
}

void SchemaCache::fetch_loop(const std::stop_token& stop) {
  std::uint64_t failures = 0;
  for (std::unique_lock lock(mutex_);
       changed_.wait(lock, stop, [&] { return !wanted_.empty(); }) && !stop.stop_requested();) {
    const std::string id = wanted_.front();
    lock.unlock();
    Entry entry;
    try {
      entry.reading = std::make_shared<Reading>(fetch_(id));
    } catch (const BadRecord& bad) {
      entry = {std::make_shared<Reading>([bad](auto&&...) { throw BadRecord(bad); }), Steady::now() + failure_max_age};
    } catch (const RegistryAway& away) {
      if (log::worth_repeating(++failures))
        log::warning(std::string("records wait for their schema, as ") + away.what());
    } catch (const std::exception& error) {
      entry.refusal = error.what();
    }
    if (entry.reading && std::exchange(failures, 0) > 0) log::warning("the schema registry answers again");
    lock.lock();
    away_ = !entry.reading && entry.refusal.empty();
    if (away_) {
      changed_.wait_for(lock, stop, std::min<Duration>(failures * Duration(100), longest_pause), [] { return false; });
      continue;
    }
    wanted_.pop_front();
    entries_[id] = std::move(entry);
    changed_.notify_all();
  }
}

}  // namespace millrace::detail
