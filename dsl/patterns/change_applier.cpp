// The parts of the store TOPIC-last-rows:
//
//   'v'  key: a row's key in the table, ordered; object: the row
//   'k'  key: the identity of a Kafka key; object: a string, its row's key in 'v'
//   'o'  key: a row's key in 'v'; object: a string, the identity of its Kafka key
//   'p'  key: "keys differ", which is present once part 'k' has had an entry
//
// Parts 'k' and 'o' hold only the rows whose key in the table differs from their Kafka key.
#include <millrace/dsl/patterns/change_applier.hpp>

#include <algorithm>
#include <optional>
#include <variant>

#include <fmt/format.h>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/codec/events/change_format.hpp>
#include <millrace/codec/events/unlogged_columns.hpp>
#include <millrace/codec/faults.hpp>
#include <millrace/codec/reflect/values.hpp>
#include <millrace/codec/text/text.hpp>
#include <millrace/engine/operators/processors/processor.hpp>

namespace millrace::detail {
namespace {

constexpr std::string_view keys_differ = "keys differ";

[[noreturn]] void refuse_unavailable(const NewRow& change, std::string_view cause) {
  throw BadRecord(fmt::format(
      "the change has Debezium's placeholder for column {}, and {}. To have PostgreSQL log such columns, set REPLICA "
      "IDENTITY FULL on its table and take a new snapshot",
      excerpt(change.unavailable.front()), cause));
}

// A null `value` is a tombstone. The result leaves out the unavailable columns of the old row, which come last in the
// list.
NewRow new_row_of(const ChangeTable& table, const void* value) {
  if (value == nullptr) return {};
  const NewRow change = table.new_row(value);
  const auto is_old = [](const std::string& name) { return name.starts_with("before."); };
  return {change.row, {change.unavailable.begin(), std::ranges::find_if(change.unavailable, is_old)}};
}

// Changes every string and integer within `value`.
void vary_columns(const Type& type, void* value) {
  if (type.kind == Kind::string) as<std::string>(value) += '1';
  if (type.kind == Kind::integer) std::ignore = store_integer(type, load_integer(type, value) ^ 1, value);
  if (type.kind == Kind::optional && type.element->kind != Kind::record)
    vary_columns(*type.element, type.choice->select(value, 1));
  if (type.kind != Kind::record) return;
  for (const Field& field : type.layout().fields) vary_columns(*field.type, field.in(value));
}

class ChangeApplier final : public Processor {
 public:
  ChangeApplier(TaskContext& context, const OperatorNode& node, const ChangeTable& table)
      : Processor(context, node, table.keys, {{&table.changes, InputSpec::Kind::rows}}),
        table_(table),
        rows_(open('v', table.rows)),
        table_keys_(open('k', object_type<std::string>())),
        identities_(open('o', object_type<std::string>())),
        facts_(open('p', object_type<std::monostate>())),
        row_(table.rows),
        key_(table.keys),
        default_key_(ordered(key_.get())) {}

 private:
  void process(const Record& record, int /*input*/) override {
    const RecordKey& kafka_key = table_.record_key(record.key);
    const NewRow change = new_row_of(table_, record.value);
    if (!kafka_key.identity.empty())
      return change.row != nullptr ? put_by_identity(record, kafka_key, change) : remove_by_identity(record, kafka_key);

    const std::string key = ordered(record.key);
    if (change.row != nullptr) return put(record.info, record.key, key, completed(change, key));
    if (table_.key_of && key == default_key_ && rows_.find(key) == nullptr) {
      throw BadRecord(
          "the delete has no Kafka key, and its old row has an empty value in place of the table's key, so nothing "
          "says which row it is. Keep the records' keys, as a records: file does");
    }
    remove(record.info, key);
  }

  void put_by_identity(const Record& record, const RecordKey& kafka_key, const NewRow& change) {
    const std::optional<std::string> old_key = find_row(kafka_key);
    const void* row = completed(change, old_key);
    table_.key_of(row, key_.get());
    const std::string key = ordered(key_.get());
    if (old_key && *old_key != key) remove(record.info, *old_key);

    if (kafka_key.as_table_key != nullptr && ordered(kafka_key.as_table_key) == key) {
      forget_identity(key);
    } else if (old_key != key) {
      forget_identity(key);
      table_keys_.update(kafka_key.identity).as<std::string>() = key;
      identities_.update(key).as<std::string>() = kafka_key.identity;
      if (facts_.find(keys_differ) == nullptr) facts_.update(keys_differ);
    }
    put(record.info, key_.get(), key, row);
  }

  // The row may be unknown, either because its delete came before this tombstone or because it is older than the store.
  void remove_by_identity(const Record& record, const RecordKey& kafka_key) {
    if (const std::optional<std::string> key = find_row(kafka_key)) return remove(record.info, *key);
    const std::optional<std::string> key = key_of_unknown_row(record, kafka_key);
    if (key && rows_.find(*key) == nullptr) remove(record.info, *key);
  }

  // Works out the table's key for a row that the store does not hold. Returns nothing if that key depends on columns
  // that the change may lack.
  std::optional<std::string> key_of_unknown_row(const Record& record, const RecordKey& kafka_key) {
    std::optional<std::string> of_old_row;
    if (kafka_key.has_row && ordered(record.key) != default_key_) of_old_row = ordered(record.key);
    std::optional<std::string> of_record;
    if (kafka_key.as_table_key != nullptr && facts_.find(keys_differ) == nullptr)
      of_record = ordered(kafka_key.as_table_key);
    try {
      if (!read_key(kafka_key, row_.reset())) return of_old_row ? of_old_row : of_record;
      // To learn whether `key_of` depends only on the columns of the Kafka key, call it for two rows that agree only in
      // those columns.
      std::string key = key_of_row();
      vary_columns(table_.rows.layout(), row_.get());
      read_key(kafka_key, row_.get());
      const bool is_steady = key == key_of_row();
      const bool is_confirmed = of_old_row ? key == of_old_row : key == of_record || !is_key_of_empty_row(key);
      if (is_steady && is_confirmed) return key;
    } catch (const BadRecord&) {
      return of_old_row;  // `key_of` refused the made-up row, but accepted the real old row.
    }
    const bool is_whole = of_old_row && table_.new_row(record.value).unavailable.empty();
    return is_whole ? of_old_row : std::nullopt;
  }

  bool read_key(const RecordKey& kafka_key, void* row) const {
    return read_key_columns(table_.rows.layout(), {.bytes = kafka_key.bytes}, row);
  }

  std::string key_of_row() {
    run_decoder([&] { table_.key_of(row_.get(), key_.get()); });
    return ordered(key_.get());
  }

  bool is_key_of_empty_row(const std::string& key) {
    row_.reset();
    return key == key_of_row();
  }

  // Returns the table's key for the row that has this Kafka key.
  std::optional<std::string> find_row(const RecordKey& kafka_key) {
    if (Entry* known = table_keys_.find(kafka_key.identity)) return known->as<std::string>();
    if (kafka_key.as_table_key == nullptr) return {};
    std::string key = ordered(kafka_key.as_table_key);
    if (rows_.find(key) == nullptr || identities_.find(key) != nullptr) return {};
    return key;
  }

  // Returns the new row, with the columns that the change lacks filled in from the last version. The result is valid
  // until the next call.
  const void* completed(const NewRow& change, std::optional<std::string_view> old_key) {
    if (change.unavailable.empty()) return change.row;
    Entry* old = old_key ? rows_.find(*old_key) : nullptr;
    if (old == nullptr) {
      refuse_unavailable(change, fmt::format("store '{}' has no earlier version of the row. If the topic has one from "
                                             "before that store was added, reset the application to read it",
                                             name()));
    }
    table_.rows.layout().assign(row_.get(), change.row);
    restore_columns(table_.rows.layout(), change.unavailable, old->object(), row_.get());
    return row_.get();
  }

  void put(const RecordInfo& info, const void* key, const std::string& key_bytes, const void* row) {
    table_.rows.layout().assign(rows_.update(key_bytes).object(), row);
    outlet().send({info, key, row});
  }

  void remove(const RecordInfo& info, const std::string& key) {
    if (Entry* row = rows_.find(key)) rows_.erase(*row);
    forget_identity(key);
    outlet().send({info, key_from(key), nullptr});
  }

  void forget_identity(const std::string& key) {
    Entry* identity = table_.key_of ? identities_.find(key) : nullptr;
    if (identity == nullptr) return;
    const std::string name = identity->as<std::string>();
    identities_.erase(*identity);
    if (Entry* entry = table_keys_.find(name)) table_keys_.erase(*entry);
  }

  [[nodiscard]] std::string ordered(const void* key) const {
    std::string bytes;
    append_ordered(table_.keys.layout(), key, bytes);
    return bytes;
  }

  ChangeTable table_;
  Store& rows_;
  Store& table_keys_;
  Store& identities_;
  Store& facts_;
  Scratch row_;
  Scratch key_;
  std::string default_key_;
};

}  // namespace

Edge add_change_applier(Graph& graph, Edge source, const ChangeTable& table) {
  if (!table.keeps_rows) {
    return graph.add_step("apply changes", source, [table](const Record& record, const Outlet& outlet) {
      const NewRow change = new_row_of(table, record.value);
      if (!change.unavailable.empty())
        refuse_unavailable(change,
                           "the table keeps no earlier rows, as it has whole_rows or only members of fixed size");
      outlet.send({record.info, record.key, change.row});
    });
  }
  return add_processor(graph, "apply changes", {source},
                       describe_store(table.topic + "-last-rows", {"last-rows", "the last rows"}, table.keys.layout(),
                                      {&table.rows.layout()}),
                       Ordering::none, ResultKeys::same, [table](TaskContext& context, const OperatorNode& node) {
                         return std::make_unique<ChangeApplier>(context, node, table);
                       });
}

void refuse_truncate() {
  throw BadRecord(
      "the table was truncated, which names no rows to delete. Read a stream of changes to act on that, or have "
      "Debezium leave it out with skipped.operations=t");
}

}  // namespace millrace::detail
