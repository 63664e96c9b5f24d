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

/// A test of a topology should need no broker, and should give the same results every time. The driver runs the real
/// engine, with Kafka, the disk and the clock replaced by models in memory. Use a driver from one thread only. No other
/// driver or worker may run during one of its calls.
///
/// Every member that reads results first lets all pending work finish. Anything that would stop a worker, such as a bad
/// record or an exception from the topology's functions, is thrown as an `Error`. So is any misuse of the driver.
class TestDriver {
 public:
  /// The result of `Input::given`, which checks the state that one aggregate's events have led to.
  template <class K>
  class Given {
   public:
    Given(TestDriver& driver, K key) : driver_(driver), key_(std::move(key)) {}

    /// Compares the key's row in the store with `state`, as JSON. If they differ, throws an `Error` that shows both.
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

  /// Writes records to the topic of one source, with that source's codecs. It must not outlive its driver.
  template <class V, class K = std::string>
  class Input {
   public:
    Input(TestDriver& driver, std::string topic) : driver_(driver), topic_(std::move(topic)) {}

    void pipe(const K& key, const V& value, const Piped& rest = {}) const {
      driver_.pipe(topic_, detail::is_null(key) ? nullptr : &key, detail::is_null(value) ? nullptr : &value, rest);
    }
    /// Pipes the events in order, for a test of event sourcing: `given("acct-1", {opened, paid}).expect("accounts",
    /// state)`. If an `Event` has no `aggregate_id`, the key is used.
    Given<K> given(const K& key, std::vector<V> events) const {
      if constexpr (detail::instance_of<V, Event> && std::is_same_v<K, std::string>) {
        for (V& event : events) {
          if (event.aggregate_id.empty()) event.aggregate_id = key;
        }
      }
      for (const V& event : std::exchange(events, {})) pipe(key, event);
      return {driver_, key};
    }
    /// Pipes a record with a null key.
    void pipe_value(const V& value, const Piped& rest = {}) const {
      driver_.pipe(topic_, nullptr, detail::is_null(value) ? nullptr : &value, rest);
    }
    /// Pipes a record with a null value, which deletes a table's row.
    void erase(const K& key, const Piped& rest = {}) const { driver_.pipe(topic_, &key, nullptr, rest); }

   private:
    TestDriver& driver_;
    std::string topic_;
  };

  enum class Disk { kept, lost };

  /// Throws `SetupError` if `run` would refuse the topology. Afterwards the topology may be destroyed, but nothing may
  /// be added to it.
  explicit TestDriver(const Topology& topology, const TestOptions& options = {});
  ~TestDriver();

  /// `V` and `K` must be the types with which the topology reads the topic.
  template <class V, class K = std::string>
  [[nodiscard]] Input<V, K> input(const std::string& topic) {
    check_input(topic, typeid(std::pair<K, V>));
    return {*this, topic};
  }

  /// Pipes a record whose key and value are already encoded, as they would be on the topic.
  void pipe_bytes(const std::string& topic, std::optional<std::string> key, std::optional<std::string> value,
                  const Piped& rest = {});

  /// Raises the watermark of every partition to at least `time`, for all sources or for the source of one topic.
  void advance_watermark(Time time);
  void advance_watermark(const std::string& topic, Time time);

  /// Closes every window and fires every timer, as the end of a replay does. Nothing can be piped after it.
  void end_input();

  /// Moves the wall clock forward. Wall-clock timers, rate limits and `idle_timeout` use this clock.
  void advance_clock(Duration by);

  /// Lets all pending work finish, kills the worker, and starts a new worker from the committed state.
  void restart(Disk disk = Disk::lost);

  /// Works like `dead-letters --resend`. Returns the number of dead letters that were sent back.
  std::size_t resend_dead_letters();

  /// Returns the records that have been committed to a topic since the last call, one partition after another.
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

  /// Returns each key's last value among all records that have been committed to a topic. A tombstone removes its key.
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

  /// Returns the rows of a stored table, of an aggregate without a window, or of a processor's store. The keys of a
  /// window store are pairs of key and start. The keys of a session store are tuples of key, end and start.
  template <class V, class K = std::string>
  [[nodiscard]] std::map<K, V> store(const std::string& name) {
    std::map<K, V> rows;
    list(name, typeid(std::pair<K, V>),
         [&](const detail::Record& row) { rows.emplace(row.key_as<K>(), row.value_as<V>()); });
    return rows;
  }

  /// Returns the open windows of an aggregate, and the closed windows that it retains, which are marked as final. For
  /// sliding windows, only the retained ones are returned.
  template <class R, class K = std::string>
  [[nodiscard]] std::vector<WindowResult<K, R>> windows(const std::string& name) {
    std::vector<WindowResult<K, R>> found;
    list(name, typeid(WindowResult<K, R>),
         [&](const detail::Record& window) { found.push_back(window.value_as<WindowResult<K, R>>()); });
    std::ranges::stable_sort(found, {}, &WindowResult<K, R>::start);
    return found;
  }

  /// Returns the warnings that a worker would have logged, such as those about late records that it dropped.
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
  /// For each partition, the offset at which the next `read` starts.
  std::map<std::pair<std::string, std::int32_t>, std::int64_t> unread_;
  /// The partition to which each key has been piped. Co-partitioned topics share their entries, under the name of the
  /// first topic.
  std::map<std::pair<std::string, std::string>, std::int32_t> partition_of_key_;
  std::int32_t keyless_ = 0;
  bool ended_ = false;
};

/// Checks that a topology's results do not depend on timing or crashes. `script` pipes the input, and is run once with
/// a driver that has no seed, and once for each of `seeds` seeds, with crashes. After each run the input is ended and
/// all output topics are compared. A stream's records are compared in any order. For a table or for early results, each
/// key's last value is compared.
///
/// If you pass your own `options`, set `partitions` in them. Its default of one leaves the order of partitions
/// untested.
///
/// Returns an empty string if all runs agree. Otherwise the text names the first seed that differs, and the difference.
[[nodiscard]] std::string find_difference(const Topology& topology, const std::function<void(TestDriver&)>& script,
                                          TestOptions options = {.partitions = 3}, int seeds = 100);

}  // namespace millrace
