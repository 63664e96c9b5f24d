#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <millrace/codec/events/unlogged_columns.hpp>
#include <millrace/dsl/cursor.hpp>
#include <millrace/dsl/patterns/change_applier.hpp>
#include <millrace/dsl/source.hpp>

namespace millrace {

/// The options of `Topology::change_table`. The members without a comment are explained in `SourceOptions`.
template <class Row, class K = std::string>
struct ChangeTableOptions {
  std::optional<Duration> max_delay;
  std::optional<Duration> idle_timeout;
  IdleFollows idle_follows = IdleFollows::clock;
  /// Takes the table's key from the row. A file without keys needs this. No two rows may have the same key.
  detail::KeyOfValue<Row, K> key;
  bool skip_unknown = false;
  std::string dead_letter_topic;
  /// Promises that every change has all the columns of its row, and that `key`, if it is set, returns the primary key.
  /// The table then keeps no copy of its rows.
  bool whole_rows = false;
  Codec<Change<Row>> codec = detail::default_value_codec<Change<Row>>();
  Codec<K> key_codec = detail::default_key_codec<Change<Row>, K>();
  std::string custom_partitioner;
};

namespace detail {

/// The keys of a decoded change. The engine treats a pointer to this struct as a pointer to `key`, which must therefore
/// be the first member.
template <class K>
struct ChangeKeys {
  K key{};
  K of_record{};
  RecordKey record;
};

template <class Row, class K>
class ChangeDecoder final : public Decoder {
 public:
  ChangeDecoder(ChangeTableOptions<Row, K> options, std::size_t places)
      : options_(std::move(options)), places_(places) {}

  void decode(const Payload* key, const Payload* value, std::size_t place, Decoded& decoded) override {
    auto& [keys, change] = places_[place];
    change.op = ChangeKind::tombstone;
    if (value != nullptr) options_.codec.read(*value, change);
    if (change.op == ChangeKind::truncate) refuse_truncate();
    const Row* row = nullptr;
    if (change.op != ChangeKind::tombstone) {
      decoded.value = &change;
      decoded.time = change.time;
      if (change.after || change.before) row = change.after ? &*change.after : &*change.before;
    } else if (key == nullptr) {
      return;  // Debezium's tombstone only repeats the delete before it.
    }
    decoded.key = &keys;
    decoded.has_key = key != nullptr || (options_.key && row != nullptr);
    try {
      read_keys(key, row, keys);
    } catch (...) {
      rethrow_as_bad("its key");
    }
  }

 private:
  struct Objects {
    ChangeKeys<K> keys;
    Change<Row> change{};
  };

  void read_keys(const Payload* key, const Row* row, ChangeKeys<K>& keys) const {
    keys.record = {};
    if (options_.key && row != nullptr) {
      options_.key(*row, keys.key);
    } else if (key != nullptr && (!options_.key || options_.whole_rows)) {
      options_.key_codec.read(*key, keys.key);
    } else {
      keys.key = K();
    }
    keys.record.has_row = row != nullptr;
    if (key == nullptr || !options_.key || options_.whole_rows) return;
    keys.record.bytes = key->bytes;
    keys.record.identity = identity_of_key(*key);
    try {
      options_.key_codec.read(*key, keys.of_record);
      keys.record.as_table_key = &keys.of_record;
    } catch (const BadRecord&) {
      keys.record.as_table_key = nullptr;  // The table's key is another column, of another type.
    }
  }

  ChangeTableOptions<Row, K> options_;
  std::vector<Objects> places_;
};

/// Adds a source for the changes, and the node that turns them into the rows of a table.
template <class Row, class K>
Cursor add_change_table(Graph& graph, const std::string& topic, const ChangeTableOptions<Row, K>& options) {
  const Edge source = add_source(graph, topics({topic}),
                                 SourceOptions<Change<Row>, K>{.max_delay = options.max_delay,
                                                               .idle_timeout = options.idle_timeout,
                                                               .idle_follows = options.idle_follows,
                                                               .skip_unknown = options.skip_unknown,
                                                               .dead_letter_topic = options.dead_letter_topic,
                                                               .codec = options.codec,
                                                               .key_codec = options.key_codec,
                                                               .custom_partitioner = options.custom_partitioner},
                                 SourceNode::Kind::table);
  std::get<SourceNode>(graph.nodes[source.from].role).make_decoder = [options](std::size_t places) {
    return std::make_unique<ChangeDecoder<Row, K>>(options, places);
  };
  ChangeTable table{.topic = topic,
                    .keys = object_type<K>(),
                    .rows = object_type<Row>(),
                    .changes = object_type<Change<Row>>(),
                    .keeps_rows = !options.whole_rows && (options.key || may_have_placeholders(type_of<Row>())),
                    .record_key = [](const void* key) -> const RecordKey& { return as<ChangeKeys<K>>(key).record; },
                    .new_row =
                        [](const void* value) {
                          const auto& change = as<Change<Row>>(value);
                          return NewRow{change.after ? &*change.after : nullptr, change.unavailable};
                        }};
  if (options.key)
    table.key_of = [key_of = options.key](const void* row, void* key) { key_of(as<Row>(row), as<K>(key)); };
  return {&graph, add_change_applier(graph, source, table), {true, true}};
}

}  // namespace detail
}  // namespace millrace
