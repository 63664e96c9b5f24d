#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <millrace/app/testing/test_options.hpp>
#include <millrace/dsl/topology.hpp>

namespace millrace {
namespace detail {
class TestRig;
}

/// Runs a topology in a test: the real engine, with Kafka, the disk and the clock in memory. It belongs to one thread,
/// and no other driver or worker may be running while one of its calls is.
///
/// Whatever reads from it first lets all work finish. What would stop a worker, such as a bad record or a throw from
/// the topology's functions, is thrown as an `Error`; so is any misuse.
class TestDriver {
 public:
  /// The events of one aggregate, which have been piped.
  template <class K>
  class Given {
   public:
    Given(TestDriver& driver, K key) : driver_(driver), key_(std::move(key)) {}

    /// Throws an `Error` that shows both, unless the key's row in the store has the same JSON as `state`.
    template <class State>
    void expect(const std::string& store, const State& state) const {
      const std::map<K, State> rows = driver_.store<State, K>(store);
      const auto row = rows.find(key_);
      expect_same(store, detail::type_of<State>(), row != rows.end() ? &row->second : nullptr, &state);
    }

   private:
    TestDriver& driver_;
    K key_;
  };

  /// Pipes records to one source's topic, in that source's codecs. It must not outlive its driver.
  template <class V, class K = std::string>
  class Input {
   public:
    Input(TestDriver& driver, std::string topic) : driver_(driver), topic_(std::move(topic)) {}

    void pipe(const K& key, const V& value, const Piped& rest = {}) const {
      driver_.pipe(topic_, detail::is_null(key) ? nullptr : &key, detail::is_null(value) ? nullptr : &value, rest);
    }
    /// Pipes each in turn, for a test of event sourcing: `given("acct-1", {opened, paid}).expect("accounts", state)`.
    /// An `Event` without an `aggregate_id` gets the key for one.
    Given<K> given(const K& key, std::vector<V> events) const {
      if constexpr (detail::instance_of<V, Event> && std::is_same_v<K, std::string>) {
        for (V& event : events) {
          if (event.aggregate_id.empty()) event.aggregate_id = key;
        }
      }
      for (const V& event : std::exchange(events, {})) pipe(key, event);
      return {driver_, key};
    }
    /// With a null key.
    void pipe_value(const V& value, const Piped& rest = {}) const {
      driver_.pipe(topic_, nullptr, detail::is_null(value) ? nullptr : &value, rest);
    }
    /// With a null value, which deletes a table's row.
    void erase(const K& key, const Piped& rest = {}) const { driver_.pipe(topic_, &key, nullptr, rest); }

   private:
    TestDriver& driver_;
    std::string topic_;
  };

  enum class Disk { kept, lost };

  /// Throws the `SetupError` with which `run` would refuse the topology. That may then be destroyed, but not built on.
  explicit TestDriver(const Topology& topology, const TestOptions& options = {});
  ~TestDriver();

  /// The types must be the source's.
  template <class V, class K = std::string>
  [[nodiscard]] Input<V, K> input(const std::string& topic) {
    check_input(topic, typeid(std::pair<K, V>));
    return {*this, topic};
  }

  /// Pipes a record as it would be on the topic.
  void pipe_bytes(const std::string& topic, std::optional<std::string> key, std::optional<std::string> value,
                  const Piped& rest = {});

  /// Raises the watermark of every partition of every source, or of one, to at least `time`.
  void advance_watermark(Time time);
  void advance_watermark(const std::string& topic, Time time);

  /// Closes every window and fires every timer, as the end of a replay does. Nothing can be piped after it.
  void end_input();

  /// Moves the wall clock, which wall timers, rate limits and `idle_timeout` go by.
  void advance_clock(Duration by);

  /// Lets all work finish, kills the worker, and starts another from what was committed.
  void restart(Disk disk = Disk::lost);

  /// As `dead-letters --resend`. Returns how many it has sent back.
  std::size_t resend_dead_letters();

  /// The records that have been committed to a topic since the last call, partition after partition.
  template <class V, class K = std::string>
  [[nodiscard]] std::vector<TestRecord<V, K>> read(const std::string& topic, const Codec<V>& codec = default_codec<V>(),
                                                   const Codec<K>& key_codec = default_codec<K>()) {
    std::vector<TestRecord<V, K>> records;
    for (auto& raw : read_bytes(topic, true)) {
      auto& record = records.emplace_back(
          TestRecord<V, K>{.time = raw.time, .partition = raw.partition, .headers = std::move(raw.headers)});
      if (raw.key) key_codec.read({*raw.key}, record.key);
      if (raw.value) codec.read({*raw.value}, record.value.emplace());
    }
    return records;
  }

  /// The last value of each key in all that has been committed to a topic. A tombstone removes its key.
  template <class V, class K = std::string>
  [[nodiscard]] std::map<K, V> table(const std::string& topic, const Codec<V>& codec = default_codec<V>(),
                                     const Codec<K>& key_codec = default_codec<K>()) {
    std::map<K, V> rows;
    for (const auto& raw : read_bytes(topic, false)) {
      K key{};
      if (raw.key) key_codec.read({*raw.key}, key);
      raw.value ? codec.read({*raw.value}, rows[key]) : void(rows.erase(key));
    }
    return rows;
  }

  /// The rows of a stored table, of an aggregate without a window, or of a processor's store. A window store's keys are
  /// pairs of key and start; a session store's, tuples of key, end and start.
  template <class V, class K = std::string>
  [[nodiscard]] std::map<K, V> store(const std::string& name) {
    std::map<K, V> rows;
    list(name, typeid(std::pair<K, V>),
         [&](const detail::Record& row) { rows.emplace(row.key_as<K>(), row.value_as<V>()); });
    return rows;
  }

  /// The open windows of an aggregate, and as final those that it retains. Of sliding windows, only the latter.
  template <class R, class K = std::string>
  [[nodiscard]] std::vector<WindowResult<K, R>> windows(const std::string& name) {
    std::vector<WindowResult<K, R>> found;
    list(name, typeid(WindowResult<K, R>),
         [&](const detail::Record& window) { found.push_back(window.value_as<WindowResult<K, R>>()); });
    std::ranges::stable_sort(found, {}, &WindowResult<K, R>::start);
    return found;
  }

  /// What a worker would have logged as warnings, such as late records that it dropped.
  [[nodiscard]] std::vector<std::string> warnings();

 private:
  using RawRecord = TestRecord<std::string, std::optional<std::string>>;
  friend std::string find_difference(const Topology&, const std::function<void(TestDriver&)>&, TestOptions, int);

  static void expect_same(const std::string& store, const detail::Type& type, const void* found, const void* wanted);
  void check_input(const std::string& topic, std::type_index types) const;
  void pipe(const std::string& topic, const void* key, const void* value, const Piped& rest);
  std::vector<RawRecord> read_bytes(const std::string& topic, bool only_new);
  void list(const std::string& store, std::type_index types, const std::function<void(const detail::Record&)>& visit);
  std::vector<std::string> outcome();

  std::unique_ptr<detail::TestRig> rig_;
  /// The next offset that `read` gives of each partition.
  std::map<std::pair<std::string, std::int32_t>, std::int64_t> unread_;
  /// The partition of each key that has been piped, by the first of the topics that must agree on it.
  std::map<std::pair<std::string, std::string>, std::int32_t> partition_of_key_;
  std::int32_t keyless_ = 0;
  bool ended_ = false;
};

/// Checks that a topology's results do not depend on timing or crashes. It has `script` pipe its input to one calm
/// driver and to one for each of so many seeds, ends the input, and compares all output topics: a stream's records as a
/// set, and for a table or for early results each key's last value.
///
/// Options of your own have one partition unless they ask for more, which leaves the order of partitions untested.
/// Returns an empty string if all agree, and otherwise the first seed that differs, and how.
[[nodiscard]] std::string find_difference(const Topology& topology, const std::function<void(TestDriver&)>& script,
                                          TestOptions options = {.partitions = 3}, int seeds = 100);

}  // namespace millrace
