#pragma once

#include <atomic>
#include <chrono>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <shared_mutex>
#include <span>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

#include <millrace/connectors/keyring/key_log.hpp>
#include <millrace/connectors/keyring/key_record.hpp>
#include <millrace/connectors/keyring/sealed_text.hpp>

namespace millrace::detail::keyring {

/// Many processes seal, open and forget with the same keys, and share nothing but a `KeyLog`. This class keeps all the
/// log's keys in memory, and follows three rules:
///
/// 1. A new key has a random id, and is durable before it is used. So if two processes make a key for one subject at
///    once, both keys stay, and `forget` destroys both.
/// 2. Only the record of a destroyed key makes a value absent. An unknown key makes the store read to the log's end,
///    and is then an error. A key that has been destroyed stays so, even if a later record has the key again.
/// 3. No key is used unless the log has been read to its end within `longest_staleness`. A background thread usually
///    sees to that. If it has failed, the caller reads the log itself, and so gets the error.
///
/// Any thread may call the members. They throw as `KeyLog` does, and `Error` for a value that cannot be opened.
class KeyStore {
 public:
  static constexpr Duration refresh_interval{1000};
  static constexpr Duration longest_staleness{3000};
  /// No key is made once there are this many, destroyed ones included. They take about 2 GB of memory.
  static constexpr std::size_t default_most_keys = 10'000'000;

  struct Forgotten {
    /// For each subject, the number of keys that were destroyed.
    std::vector<std::size_t> keys;
    /// Where the keys are, for messages.
    std::string place;
    /// A sentence that says when the keys' records are gone.
    std::string removal;
  };

  /// Makes a store without a log, whose keys last as long as it does.
  KeyStore() = default;
  /// Reads the whole log.
  KeyStore(std::unique_ptr<KeyLog> log, const SecretKey& master, std::size_t most_keys = default_most_keys);

  [[nodiscard]] std::string seal(std::string_view subject, std::string json);
  /// Returns the JSON, or nothing if its key has been destroyed.
  [[nodiscard]] std::optional<std::string> open(const SealedText& sealed);
  /// Returns once no process can use the subjects' keys any more.
  Forgotten forget(std::span<const std::string> subjects);

 private:
  using Clock = std::chrono::steady_clock;
  using LogLock = std::unique_lock<std::timed_mutex>;

  // Ids are random and digests look random, so any part of them is a hash.
  struct FirstBytes {
    template <std::size_t Size>
    std::size_t operator()(const std::array<char, Size>& bytes) const noexcept {
      std::size_t hash = 0;
      std::memcpy(&hash, bytes.data(), sizeof hash);
      return hash;
    }
  };

  [[nodiscard]] LogLock lock_log();
  /// Reads the log to its end, unless such a read has begun after `time`.
  void catch_up_to(Clock::time_point time);
  /// Reads the log until the last read began less than `longest_staleness` ago.
  void refresh();
  [[nodiscard]] std::string place() const { return log_ ? log_->name() : "the keyring in memory"; }
  void follow(const std::stop_token& stop);
  void create_key(const Digest& subject);

  // The caller of these holds `log_mutex_`.
  void catch_up();
  void take(std::string_view id, std::optional<std::string_view> stored);
  void write(const KeyId& id, const KeyRecord& record);
  void apply(const KeyId& id, const std::optional<KeyRecord>& record);

  std::unique_ptr<KeyLog> log_;
  SecretKey master_;
  std::size_t most_keys_ = default_most_keys;

  /// Guards the log, `unreadable_` and `rewritten_`. The maps change only while both mutexes are held, and this one is
  /// locked first.
  std::timed_mutex log_mutex_;
  /// The ids whose last record the master key does not open, each with whether its version is unknown.
  std::map<std::string, bool> unreadable_;
  /// The destroyed keys whose last record has the key again. Compaction would keep only that record.
  std::set<KeyId> rewritten_;
  /// When the last successful read to the log's end began.
  std::atomic<Clock::time_point> current_as_of_;

  std::shared_mutex maps_mutex_;
  /// The nodes of this map never move, so wiping a node leaves no copy of its key.
  std::unordered_map<KeyId, KeyRecord, FirstBytes> records_;
  /// The key with which each subject's values are sealed.
  std::unordered_map<Digest, KeyId, FirstBytes> sealing_keys_;

  std::jthread follower_;
};

}  // namespace millrace::detail::keyring
