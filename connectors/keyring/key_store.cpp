#include <millrace/connectors/keyring/key_store.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/core/error.hpp>
#include <millrace/core/log.hpp>
#include <millrace/core/pause.hpp>
#include <millrace/core/thread_progress.hpp>
#include <millrace/engine/io/transaction.hpp>

namespace millrace::detail::keyring {
namespace {

// All values without a subject would share one key, which no request to be forgotten would name.
Digest digest_of_subject(std::string_view subject) {
  if (subject.empty()) throw Error("a subject's id may not be empty");
  return sha256(subject);
}

}  // namespace

KeyStore::KeyStore(std::unique_ptr<KeyLog> log, const SecretKey& master, std::size_t most_keys)
    : log_(std::move(log)), master_(master), most_keys_(most_keys) {
  catch_up();
  follower_ = std::jthread([this](const std::stop_token& stop) { follow(stop); });
}

std::string KeyStore::seal(std::string_view subject, std::string json) {
  const Digest digest = digest_of_subject(subject);
  for (;; create_key(digest)) {
    refresh();
    const std::shared_lock lock(maps_mutex_);
    if (const auto found = sealing_keys_.find(digest); found != sealing_keys_.end())
      return seal_with(found->second, records_.at(found->second).key, std::move(json));
  }
}

std::optional<std::string> KeyStore::open(const SealedText& sealed) {
  const KeyId id = sealed.key_id();
  const Clock::time_point now = Clock::now();
  for (const Clock::time_point time : {now - longest_staleness, now}) {
    catch_up_to(time);
    refresh();
    const std::shared_lock lock(maps_mutex_);
    if (const auto found = records_.find(id); found != records_.end())
      return found->second.is_destroyed ? std::nullopt : std::optional(sealed.open_with(found->second.key));
  }
  throw Error(
      fmt::format("a sealed value needs key {}, of which {} has no record, not even that it was destroyed. The value "
                  "was sealed with other keys or has been changed, or else the keys have been lost",
                  hex(view_of(id)), place()));
}

KeyStore::Forgotten KeyStore::forget(std::span<const std::string> subjects) {
  std::map<Digest, std::size_t> counts;
  for (const std::string& subject : subjects) counts[digest_of_subject(subject)] = 0;

  LogLock lock = lock_log();
  if (log_) catch_up();
  std::vector<KeyId> to_destroy(rewritten_.begin(), rewritten_.end());
  for (const auto& [id, record] : records_) {
    const auto count = counts.find(record.subject);
    if (count == counts.end()) continue;
    to_destroy.push_back(id);
    ++count->second;
  }
  for (const KeyId& id : to_destroy) write(id, {});
  Forgotten forgotten{.place = place()};
  for (const std::string& subject : subjects) forgotten.keys.push_back(counts.at(digest_of_subject(subject)));
  if (!log_) return forgotten;

  // An earlier call may have been interrupted here, so this is done even if no key was found.
  const Duration delay = std::max(log_->purge_delay(), longest_staleness);
  lock.unlock();
  std::this_thread::sleep_for(delay);
  lock = lock_log();
  const KeyId filler{};
  forgotten.removal = log_->purge(view_of(filler), wrap(master_, filler, {}));
  return forgotten;
}

// The thread that holds the lock may be waiting for Kafka, which is no reason for the watchdog to end the process.
KeyStore::LogLock KeyStore::lock_log() {
  LogLock lock(log_mutex_, std::defer_lock);
  while (!lock.try_lock_until(std::chrono::system_clock::now() + Duration(100))) thread_progress.beat();
  return lock;
}

void KeyStore::catch_up_to(Clock::time_point time) {
  if (!log_ || current_as_of_.load() > time) return;
  const LogLock lock = lock_log();
  if (current_as_of_.load() <= time) catch_up();
}

// A read may take so long that a key was destroyed, and its `forget` has returned, since the read began.
void KeyStore::refresh() {
  constexpr int most_reads = 3;
  for (int reads = 0; log_ && current_as_of_.load() <= Clock::now() - longest_staleness; ++reads) {
    if (reads == most_reads) {
      throw TransactionLost(fmt::format("cannot read {} within {}, so its keys may be out of date", place(),
                                        to_string(longest_staleness)));
    }
    catch_up_to(Clock::now() - longest_staleness);
  }
}

void KeyStore::follow(const std::stop_token& stop) {
  for (std::uint64_t failures = 0; pause_unless_stopped(refresh_interval, stop);) {
    try {
      catch_up_to(Clock::now());
      failures = 0;
    } catch (const std::exception& error) {
      if (log::worth_repeating(++failures)) log::warning(fmt::format("the keys are out of date: {}", error.what()));
    }
  }
}

void KeyStore::create_key(const Digest& subject) {
  const LogLock lock = lock_log();
  // The log's first record decides which master key is the right one.
  if (log_ && records_.empty()) catch_up();
  if (sealing_keys_.contains(subject)) return;
  if (records_.size() >= most_keys_) {
    throw SystemFault(
        fmt::format("{} has reached the limit of {} keys, which every process holds in memory. Check that each "
                    "subject's id names a person and not an event, or seal new subjects with another --key-topic",
                    place(), most_keys_));
  }
  KeyId id{};
  fill_with_random(id);
  KeyRecord record{.is_destroyed = false, .subject = subject};
  fill_with_random(record.key.bytes);
  write(id, record);
}

void KeyStore::catch_up() {
  const Clock::time_point began = Clock::now();
  log_->read_new([this](std::string_view id, std::optional<std::string_view> stored) { take(id, stored); });
  if (unreadable_.empty()) return current_as_of_.store(began);
  const auto& [id, is_newer] = *unreadable_.begin();
  throw SystemFault(fmt::format(
      "cannot read the record of key {} in {}. {}", hex(id.substr(0, sizeof(KeyId))), log_->name(),
      is_newer           ? "It has an unknown version, so it comes from a newer release or is not a key"
      : records_.empty() ? "The master key opens no record there, so check the file that it comes from"
                         : "It is damaged, or was written with another master key. Restore it, or delete it"));
}

// An unreadable record is reported only at the log's end, since a later record may repair or delete it.
void KeyStore::take(std::string_view id, std::optional<std::string_view> stored) {
  std::optional<KeyRecord> record;
  if (KeyId key_id{}; id.size() == key_id.size()) {
    id.copy(key_id.data(), key_id.size());
    if (stored) record = unwrap(master_, key_id, *stored);
    apply(key_id, record);
  }
  if (stored && !record) {
    unreadable_[std::string(id)] = has_unknown_version(*stored);
  } else if (!unreadable_.empty()) {
    unreadable_.erase(std::string(id));
  }
}

void KeyStore::write(const KeyId& id, const KeyRecord& record) {
  if (log_) log_->append(view_of(id), wrap(master_, id, record));
  apply(id, record);
}

void KeyStore::apply(const KeyId& id, const std::optional<KeyRecord>& record) {
  const std::scoped_lock lock(maps_mutex_);
  if (const auto old = records_.find(id); old != records_.end()) {
    if (old->second.is_destroyed && record && !record->is_destroyed) return void(rewritten_.insert(id));
    rewritten_.erase(id);
    const auto sealing = sealing_keys_.find(old->second.subject);
    if (sealing != sealing_keys_.end() && sealing->second == id) sealing_keys_.erase(sealing);
    records_.erase(old);
  }
  if (!record) return;
  records_.emplace(id, *record);
  if (!record->is_destroyed) sealing_keys_.emplace(record->subject, id);
}

}  // namespace millrace::detail::keyring
