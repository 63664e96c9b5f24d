#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <millrace/codec/codec.hpp>
#include <millrace/codec/events/change.hpp>
#include <millrace/codec/events/event.hpp>
#include <millrace/codec/reflect/fully_declared.hpp>
#include <millrace/codec/reflect/self_contained.hpp>
#include <millrace/dsl/narrowing.hpp>
#include <millrace/engine/graph/graph.hpp>

namespace millrace {

namespace detail {

/// Holds a function from a value to its key. It assigns the result to an existing key, so a function that returns a
/// reference costs only one copy.
template <class V, class K>
struct KeyOfValue : std::function<void(const V&, K&)> {
  KeyOfValue() = default;
  template <class F>
    requires std::is_assignable_v<K&, std::invoke_result_t<const F&, const V&>>
  KeyOfValue(F key_of)
      : std::function<void(const V&, K&)>(
            [key_of = std::move(key_of)](const V& value, K& key) { key = std::invoke(key_of, value); }) {
    using Made = std::remove_cvref_t<std::invoke_result_t<const F&, const V&>>;
    refuse_narrowing<F, const V>();
    refuse_narrowed_result<Made, K>();
    // Assigning a number to a string compiles, but stores one character.
    static_assert(
        !std::is_same_v<K, std::string> || std::is_same_v<Made, char> || !std::is_convertible_v<Made, char> ||
            std::is_convertible_v<Made, std::string_view>,
        "this key is a number, and the source's keys are strings; name their type: stream<Value, Key>(topic)");
  }
};

/// Holds a function from a value to its event time. It gives a clear compile error for any other kind of function.
template <class V>
struct TimeOfValue : std::function<Time(const V&)> {
  TimeOfValue() = default;
  template <class F>
    requires(!std::same_as<F, TimeOfValue>)
  TimeOfValue(F time_of) {
    constexpr bool fits = std::is_invocable_r_v<Time, F&, const V&>;
    static_assert(fits, "time must be a member of type millrace::Time, or a function of the value that returns one");
    refuse_narrowing<F, const V>();
    if constexpr (fits && std::is_member_object_pointer_v<F> && Described<V>)
      offset = field_at(prototype_of<V>(), prototype_of<V>().*time_of).offset;
    if constexpr (fits) std::function<Time(const V&)>::operator=(std::move(time_of));
  }

  /// Where the time is in the value, if it is a member.
  std::optional<std::size_t> offset;
};

template <class V>
Codec<V> default_value_codec() {
  require_fully_declared<V>();
  return default_codec<V>();
}

/// Throws `SetupError` if the codec would leave a member unfilled because the Hana declaration lacks it. The default
/// codec makes the same check at compile time.
template <class T>
void require_whole_input(const Codec<T>& codec) {
  if constexpr (Described<T>) {
    if (codec.format()->reads_by_declaration()) require_whole(type_of<T>(), "reading a source");
  }
}

/// Always returns the same codec, so that `add_source` can tell the default from a codec that the program has set.
template <class V, class K>
const Codec<K>& default_key_codec() {
  static const Codec<K> codec = [] {
    if constexpr (instance_of<V, Change>) {
      return change_key_codec<K>();
    } else {
      return default_codec<K>();
    }
  }();
  return codec;
}

}  // namespace detail

/// The topics that a source reads. Make one with `topics` or `topics_matching`.
struct TopicChoice {
  std::vector<std::string> names;
  bool is_pattern = false;
};

/// Chooses several topics to read as one source.
[[nodiscard]] inline TopicChoice topics(std::vector<std::string> names) { return {std::move(names)}; }

/// Chooses the topics whose whole names match an ECMAScript regular expression, including those that appear later.
/// Internal topics and the topics that the program writes never match.
[[nodiscard]] inline TopicChoice topics_matching(std::string pattern) { return {{std::move(pattern)}, true}; }

/// The options for reading a topic as a stream or a table, with values `V` and keys `K`.
template <class V, class K = std::string>
struct SourceOptions {
  /// How far out of order records may arrive. A partition's watermark is its highest event time minus this delay. A
  /// source that feeds any operator based on event time needs it, either here or as `--max-delay`.
  std::optional<Duration> max_delay;
  /// How long a partition may have no records before its watermark moves on without them, or `never`. Whenever `run`
  /// needs `max_delay`, it needs this too, either here or as `--idle-timeout`. For a table, the default is 1 s.
  std::optional<Duration> idle_timeout;
  /// What the watermark of an idle partition follows. `--idle-follows` overrides this.
  IdleFollows idle_follows = IdleFollows::clock;
  /// Takes the event time from the value. Give a function of the value, or a member such as `&Trip::started_at`. By
  /// default an `Event` uses its `occurred_at`, a `Change` its `time`, and any other record its Kafka timestamp.
  detail::TimeOfValue<V> time;
  /// Gives each record the wall-clock time at which it is read. No record is then late, but no two runs give the same
  /// results.
  bool processing_time = false;
  /// Takes the key from the value, in place of the record's Kafka key. Give a function of the value, or a member.
  detail::KeyOfValue<V, K> key;
  /// Promises that all records for which `key` returns the same key are on one partition. `group_by_key` then needs no
  /// repartition.
  bool partitioned_by_key = false;
  /// Lets a record's event time raise the watermark beyond the record's Kafka timestamp. By default the timestamp is a
  /// cap, so that one wrong clock cannot make all other records late.
  bool trust_future_times = false;
  /// Counts and skips a record that has an event type or an enum value which the program does not know. By default such
  /// a record is a bad record.
  bool skip_unknown = false;
  /// The dead-letter topic. The default is `TOPIC.dlt`.
  std::string dead_letter_topic;
  /// The start of the names of the retry topics. The default is `TOPIC.retry`.
  std::string retry_topic;
  Codec<V> codec = detail::default_value_codec<V>();
  Codec<K> key_codec = detail::default_key_codec<V, K>();
  /// Set this to a name of your choice if the producers use a partitioner other than murmur2, CRC32 or FNV-1a. It
  /// promises that equal keys are on one partition, and on the same partition in every source that gives this name.
  /// millrace then does not check the partitions of the keys.
  std::string custom_partitioner;
};

namespace detail {

template <class T>
concept Optional = instance_of<T, std::optional>;

/// Call this from a `catch` block. It throws a `BadRecord` that names the `part` of the record that could not be read.
/// A system fault is rethrown unchanged.
[[noreturn]] void rethrow_as_bad(std::string_view part);

/// Decodes a source's records with its codecs, and takes their keys and times as its options say.
template <class K, class V>
class TypedDecoder final : public Decoder {
 public:
  TypedDecoder(SourceOptions<V, K> options, bool is_table, std::size_t places)
      : options_(std::move(options)), is_table_(is_table), places_(places) {}

  void decode(const Payload* key, const Payload* value, std::size_t place, Decoded& decoded) override {
    Objects& into = places_[place];
    if (value != nullptr) {
      options_.codec.read(*value, into.value);
      if constexpr (instance_of<V, Change>) {
        if (into.value.op == ChangeKind::tombstone) value = nullptr;
      } else if constexpr (instance_of<V, Event>) {
        if (into.value.metadata) decoded.correlation_id = into.value.metadata->correlation_id;
      }
    }
    // Debezium's tombstone only repeats the delete before it.
    if (instance_of<V, Change> && value == nullptr && key == nullptr) return;
    if (value == nullptr && !is_table_) {
      if constexpr (!Optional<V>) return;
      into.value = V();
    }
    decoded.key = &into.key;
    if (value != nullptr || !is_table_) decoded.value = &into.value;
    try {
      if (options_.time && value != nullptr) decoded.time = options_.time(into.value);
    } catch (...) {
      rethrow_as_bad("its time");
    }
    try {
      decoded.has_key = read_key(key, value != nullptr, into);
    } catch (...) {
      rethrow_as_bad("its key");
    }
  }

 private:
  struct Objects {
    K key{};
    V value{};
  };

  bool read_key(const Payload* key, bool has_value, Objects& into) const {
    if (options_.key && has_value) {
      options_.key(into.value, into.key);
    } else if (key != nullptr) {
      options_.key_codec.read(*key, into.key);
    } else {
      into.key = K();
      return false;
    }
    return true;
  }

  SourceOptions<V, K> options_;
  bool is_table_;
  std::vector<Objects> places_;
};

/// Notes the path of the member at this offset as that of the event time, if the format fills that member from a field.
void set_time_path(FormatTraits& traits, std::size_t offset);

/// Adds a source for each topic, and merges them. Throws `SetupError`.
Edge add_sources(Graph& graph, const TopicChoice& topics, SourceNode source);

template <class V, class K>
Edge add_source(Graph& graph, const TopicChoice& topics, SourceOptions<V, K> options, SourceNode::Kind kind) {
  require_whole_input(options.codec);
  require_whole_input(options.key_codec);
  const bool time_from_envelope = instance_of<V, Event> && !options.time;
  if constexpr (instance_of<V, Event>) {
    if (!options.time) options.time = &V::occurred_at;
  } else if constexpr (instance_of<V, Change>) {
    if (!options.time) options.time = &V::time;
  }
  SourceNode source{.kind = kind,
                    .max_delay = options.max_delay,
                    .idle_timeout = options.idle_timeout,
                    .idle_follows = options.idle_follows,
                    .trust_future_times = options.trust_future_times,
                    .time_from_payload = static_cast<bool>(options.time),
                    .processing_time = options.processing_time,
                    .time_from_envelope = time_from_envelope,
                    .skip_unknown = options.skip_unknown,
                    .dead_letter_topic = options.dead_letter_topic,
                    .retry_topic = options.retry_topic,
                    // Debezium's keys hold their columns' names, so no two tables' agree on a partition.
                    .keys = instance_of<V, Change> ? SourceNode::Keys::promised : SourceNode::Keys::own,
                    .types = typeid(std::pair<K, V>),
                    .schemas = {options.key_codec.format(), options.codec.format()}};
  if (options.time.offset) set_time_path(source.schemas.value_traits, *options.time.offset);
  source.decodes_batches = SelfContained<K> && SelfContained<V>;
  source.columns.assign(options.codec.columns().begin(), options.codec.columns().end());
  if constexpr (instance_of<V, Event>) {
    if (kind == SourceNode::Kind::stream) source.value_in_headers = envelope_in_headers(options.codec.format());
  }
  source.write_key = [codec = options.key_codec](const void* key, std::string& out) {
    codec.write(key != nullptr ? as<K>(key) : K(), Form::bytes, out);
  };
  source.write_value = [codec = options.codec](const void* value, std::string& out) {
    codec.write(as<V>(value), Form::bytes, out);
  };
  if (options.key) source.keys = options.partitioned_by_key ? SourceNode::Keys::promised : SourceNode::Keys::scattered;
  source.has_default_keys = !options.key && options.key_codec.format() == default_key_codec<V, K>().format();
  source.custom_partitioner = options.custom_partitioner;
  source.trusts_partitions = !options.custom_partitioner.empty() || (options.key && options.partitioned_by_key);
  source.make_decoder = [options = std::move(options), kind](std::size_t places) {
    return std::make_unique<TypedDecoder<K, V>>(options, kind != SourceNode::Kind::stream, places);
  };
  return add_sources(graph, topics, std::move(source));
}

}  // namespace detail
}  // namespace millrace
