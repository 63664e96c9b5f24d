#include <millrace/codec/events/change_format.hpp>

#include <algorithm>
#include <utility>

#include <millrace/codec/events/connect_wrapper.hpp>
#include <millrace/codec/events/debezium_columns.hpp>
#include <millrace/codec/events/unlogged_columns.hpp>
#include <millrace/codec/faults.hpp>
#include <millrace/codec/json/json_reader.hpp>
#include <millrace/codec/json/json_shape.hpp>
#include <millrace/codec/json/json_writer.hpp>
#include <millrace/codec/reflect/values.hpp>
#include <millrace/codec/text/row_reader.hpp>
#include <millrace/codec/text/scalar_reader.hpp>

namespace millrace::detail {
namespace {

// Returns a JSON null if there is no key, or if the key is not JSON.
Json key_as_json(const Payload* key) {
  if (key == nullptr || key->bytes.starts_with('\0')) return {};
  try {
    return Json::parse(key->bytes);
  } catch (const BadRecord&) {
    return {};
  }
}

const Json& member_or_null(const Json& object, std::string_view path) {
  static const Json null;
  const Json* found = object.find(path);
  return found != nullptr ? *found : null;
}

// Some connectors set `source.ts_ms` to 0 in snapshots, so a zero is passed over. The field `time` is present when this
// library wrote the change.
Time time_of_change(const Json& change) {
  for (const char* path : {"source.ts_ms", "ts_ms"}) {
    const Json& stamp = member_or_null(change, path);
    if (stamp.is_number() && stamp.as_integer() != 0) return time_at(stamp.as_integer());
  }
  const Json* written = change.find("time");
  return written != nullptr ? rules_or_default(nullptr).time(*written) : time_before_all;
}

// Reads an old row, which may have none of the declared fields. No shape is learnt from such a row, because a new row
// of that shape would then be accepted too.
void read_old_row(const Type& type, std::string_view text, const TextRules& rules, void* into) {
  try {
    read_json_record(type, text, rules, into);
  } catch (const BadRecord&) {
    read_json(type, text, rules, into);
  }
}

class ChangeReader {
 public:
  ChangeReader(const Type& type, const Json& change, const Json* schema, const Payload& payload, void* into)
      : fields_(type.layout().fields),
        change_(change),
        schema_(schema),
        payload_(payload),
        rules_(rules_or_default(payload.rules)),
        into_(into) {}

  void read() const {
    auto& operation = member<ChangeKind>("op");
    if (change_.is_null()) {
      operation = ChangeKind::tombstone;
      return;
    }
    if (change_.find("op") == nullptr) {
      throw BadRecord("op",
                      "it is missing, so this is not a Debezium change. Read a topic of unwrapped rows with table(), "
                      "and a file of keys and values as records:FILE");
    }
    read_member("op");
    auto& unavailable = member<std::vector<std::string>>("unavailable");
    unavailable.clear();
    if (exact_member(&change_, "unavailable") != nullptr) read_member("unavailable");
    read_row_at("after", unavailable);
    if (operation <= ChangeKind::update && member_or_null(change_, "after").is_null()) {
      throw BadRecord("after", connector() == "mongodb"
                                   ? "expected the new document, found none. Have the connector send it, with "
                                     "capture.mode=change_streams_update_full and "
                                     "capture.mode.full.update.type=post_image"
                                   : "expected the new row, found none");
    }
    read_before(operation, unavailable);

    // Some versions of the MySQL connector label the rows of a snapshot as inserts.
    const std::string_view snapshot = member_or_null(change_, "source.snapshot").scalar_text();
    if (operation == ChangeKind::create && !snapshot.empty() && snapshot != "false") operation = ChangeKind::snapshot;
    member<Time>("time") = time_of_change(change_);
    const char* table = change_.find("source") == nullptr ? "table"
                        : connector() == "mongodb"        ? "source.collection"
                                                          : "source.table";
    member<std::string>("table") = member_or_null(change_, table).text();
  }

 private:
  [[nodiscard]] const Field& field(std::string_view name) const {
    return *std::ranges::find(fields_, name, &Field::name);
  }

  template <class T>
  [[nodiscard]] T& member(std::string_view name) const {
    return as<T>(field(name).in(into_));
  }

  [[nodiscard]] std::string_view connector() const {
    const Json* name = exact_member(exact_member(&change_, "source"), "connector");
    return name != nullptr ? name->scalar_text() : "";
  }

  // In a change that this library wrote, the rows are the plain JSON of their C++ type, without Debezium's encodings.
  [[nodiscard]] bool was_written_by_library() const {
    return exact_member(&change_, "time") != nullptr && exact_member(&change_, "source") == nullptr;
  }

  void read_member(std::string_view name) const {
    within_field(name, [&] {
      read_json_by_shape(*field(name).type, member_or_null(change_, name).dump(), rules_, field(name).in(into_));
    });
  }

  void read_row_at(std::string_view name, std::vector<std::string>& unavailable) const {
    const Type& type = *field(name).type;
    const Json& row = member_or_null(change_, name);
    const Json* schema = schema_of_field(schema_, name);
    std::string text;
    within_field(name, [&] {
      if (was_written_by_library()) {
        row.dump(text);
      } else if (row.is_string() && without_optional(type).kind != Kind::string) {
        append_columns(type, Json::parse(row.scalar_text()), nullptr, ColumnsOf::document, rules_, text);
      } else if (row.is_object() && std::ranges::any_of(row.elements(), is_placeholder)) {
        append_columns(type, without_placeholders(type, row, unavailable), schema, ColumnsOf::row, rules_, text);
      } else {
        append_columns(type, row, schema, ColumnsOf::row, rules_, text);
      }
      // An old row may have only its key, which the type need not declare.
      const auto read_columns = name == "after" ? read_json_record : read_old_row;
      read_columns(type, text, rules_, field(name).in(into_));
    });
  }

  // Leaves `before` empty if the database has logged too little of the old row to make a `Row`.
  void read_before(ChangeKind operation, std::vector<std::string>& unavailable) const {
    std::vector<std::string> unlogged;
    try {
      read_row_at("before", unlogged);
    } catch (const BadRecord&) {
      field("before").type->choice->select(field("before").in(into_), 0);
      return;
    }
    if (operation == ChangeKind::remove) name_fillers(unlogged);
    for (const std::string& name : unlogged) unavailable.push_back("before." + name);
  }

  // By default PostgreSQL logs only the key of a deleted row, and nothing in the change says so. This adds the columns
  // that hold only filler values to `unlogged`.
  void name_fillers(std::vector<std::string>& unlogged) const {
    const std::string_view source = connector();
    const bool may_be_postgres = source.empty() || source.starts_with("postgres") || source.starts_with("yugabyte");
    if (!may_be_postgres || was_written_by_library()) return;
    const Type& type = without_optional(*field("before").type);
    const Json& row = member_or_null(change_, "before");
    const Json* schema = schema_of_field(schema_, "before");
    const Json whole_key = key_as_json(payload_.key);
    const Json& key = open_connect_wrapper(whole_key).value;
    if (!holds_only_key(type, row, schema, key)) return;
    for (const std::string& name : row.names()) {
      // A row of just this column passes the same test if the column is a filler that the type reads.
      if (!holds_only_key(type, Json::object({{name, *exact_member(&row, name)}}), schema, key)) continue;
      const Field* read_by = type.kind == Kind::record ? member_for_column(type, row, name) : nullptr;
      unlogged.emplace_back(read_by != nullptr ? read_by->name : std::string_view(name));
    }
  }

  const std::vector<Field>& fields_;
  const Json& change_;
  const Json* schema_;
  const Payload& payload_;
  const TextRules& rules_;
  void* into_;
};

class ChangeFormat final : public ConnectFormat {
 public:
  explicit ChangeFormat(const Type& type) : type_(type) {}

  void read_with(const Json& value, const Json* schema, const Payload& payload, void* into) const override {
    ChangeReader(type_, value, schema, payload, into).read();
  }
  void write(const void* value, Form /*form*/, std::string& out) const override { append_json(type_, value, out); }

 private:
  const Type& type_;
};

class ChangeKeyFormat final : public ConnectFormat {
 public:
  // With `ColumnsOf::row`, a column is decoded as it would be in a row. Otherwise a string keeps the column's text as
  // it is, even for a decimal.
  ChangeKeyFormat(const Type& type, ColumnsOf whole) : type_(type), whole_(whole) {}

  void read_with(const Json& columns, const Json* schema, const Payload& payload, void* into) const override {
    const TextRules& rules = rules_or_default(payload.rules);
    const Json* id = columns.size() == 1 ? exact_member(&columns, "id") : nullptr;
    std::string text;
    if (id != nullptr && is_document_id(id->scalar_text())) {
      append_columns(type_, Json::parse(id->scalar_text()), nullptr, ColumnsOf::document, rules, text);
    } else if (type_.kind != Kind::record && columns.is_object() && columns.size() == 1) {
      append(columns[0], schema_of_field(schema, columns.names().front()), rules, text);
    } else {
      append(columns, schema, rules, text);
    }
    if (type_.kind == Kind::string) return read_text(type_, Json::parse(text).text(), rules, into);
    read_json(type_, text, rules, into);
  }
  void write(const void* value, Form /*form*/, std::string& out) const override { append_json(type_, value, out); }

 private:
  void append(const Json& value, const Json* schema, const TextRules& rules, std::string& out) const {
    if (whole_ == ColumnsOf::key && type_.kind == Kind::string) return value.dump(out);
    append_columns(type_, value, schema, whole_, rules, out);
  }

  // MongoDB's key is the column `id`, whose text is the document's id in extended JSON.
  static bool is_document_id(std::string_view text) {
    return text.starts_with(R"({"$)") || text.starts_with(R"({ "$)") ||
           (text.size() > 1 && text.starts_with('"') && text.ends_with('"'));
  }

  const Type& type_;
  ColumnsOf whole_;
};

}  // namespace

void ConnectFormat::read(const Payload& payload, void* into) const {
  // The spare value is moved out rather than used in place, because a member's own codec may call this function again.
  thread_local Json spare;
  Json whole = std::exchange(spare, Json());
  if (payload.form == Form::row) {
    check_size(payload.bytes);
    read_row(*payload.row, {}, whole);
  } else {
    read_json(payload.bytes, whole);
  }
  const ConnectValue opened = open_connect_wrapper(whole);
  read_with(opened.value, opened.schema, payload, into);
  spare = std::move(whole);
}

SharedFormat change_format(const Type& change) {
  std::ignore = json_format(change);  // It checks the row's rules.
  return std::make_shared<ChangeFormat>(change);
}

SharedFormat change_key_format(const Type& key) { return std::make_shared<ChangeKeyFormat>(key, ColumnsOf::key); }

std::string identity_of_key(const Payload& key) {
  const Json whole = key_as_json(&key);
  if (whole.is_null()) {
    // Schema Registry's framing is a zero byte followed by the schema's id.
    constexpr std::size_t framing = 5;
    return std::string(key.bytes.substr(key.bytes.starts_with('\0') && key.bytes.size() > framing ? framing : 0));
  }
  const Json& columns = open_connect_wrapper(whole).value;
  return (columns.is_object() && columns.size() == 1 ? columns[0] : columns).dump();
}

bool read_key_columns(const Type& row, const Payload& key, void* into) {
  const Json whole = key_as_json(&key);
  const auto [columns, schema] = open_connect_wrapper(whole);
  if (row.kind != Kind::record || !columns.is_object()) return false;
  bool found = false;
  for (const std::string& name : columns.names()) {
    const Field* member = member_for_column(row, columns, name);
    if (member == nullptr) continue;
    ChangeKeyFormat(*member->type, ColumnsOf::row)
        .read_with(Json::object({{name, *exact_member(&columns, name)}}), schema, key, member->in(into));
    found = true;
  }
  return found;
}

}  // namespace millrace::detail
