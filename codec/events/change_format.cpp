#include <millrace/codec/events/change_format.hpp>

#include <algorithm>

#include <millrace/codec/faults.hpp>
#include <millrace/codec/json_reader.hpp>
#include <millrace/codec/json_shape.hpp>
#include <millrace/codec/json_writer.hpp>
#include <millrace/codec/scalar_reader.hpp>
#include <millrace/codec/values.hpp>

namespace millrace::detail {
namespace {

// Kafka Connect's converter may put a value beside its schema.
const Json& without_schema(const Json& whole) {
  const bool wrapped = whole.size() == 2 && whole.find("schema") != nullptr && whole.find("payload") != nullptr;
  return *(wrapped ? whole.find("payload") : &whole);
}

const Json& member_or_null(const Json& object, std::string_view path) {
  static const Json null;
  const Json* found = object.find(path);
  return found != nullptr ? *found : null;
}

// The source's own time is 0 in some connectors' snapshots. `time` is what a `Change` is written with.
Time time_of_change(const Json& change) {
  for (const char* path : {"source.ts_ms", "ts_ms"}) {
    const Json& stamp = member_or_null(change, path);
    if (stamp.is_number() && stamp.as_integer() != 0) return time_at(stamp.as_integer());
  }
  const Json* written = change.find("time");
  return written != nullptr ? rules_or_default(nullptr).time(*written) : time_before_all;
}

class ChangeReader {
 public:
  ChangeReader(const Type& type, const Json& change, const TextRules& rules, void* into)
      : fields_(type.layout().fields), change_(change), rules_(rules), into_(into) {}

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
    read_member("after");
    try {
      read_member("before");
    } catch (const BadRecord&) {
      field("before").type->choice->select(field("before").in(into_), 0);
    }
    if (operation <= ChangeKind::update && member_or_null(change_, "after").is_null())
      throw BadRecord("after", "expected the new row, found none");

    // MySQL's connector has called a snapshot's rows creations.
    const std::string_view snapshot = member_or_null(change_, "source.snapshot").scalar_text();
    if (operation == ChangeKind::create && !snapshot.empty() && snapshot != "false") operation = ChangeKind::snapshot;
    member<Time>("time") = time_of_change(change_);
    member<std::string>("table") = member_or_null(change_, change_.find("source") ? "source.table" : "table").text();
  }

 private:
  [[nodiscard]] const Field& field(std::string_view name) const {
    return *std::ranges::find(fields_, name, &Field::name);
  }

  template <class T>
  [[nodiscard]] T& member(std::string_view name) const {
    return as<T>(field(name).in(into_));
  }

  void read_member(std::string_view name) const {
    try {
      read_json_by_shape(*field(name).type, member_or_null(change_, name).dump(), rules_, field(name).in(into_));
    } catch (const BadRecord& fault) {
      throw_within(name, fault);
    }
  }

  const std::vector<Field>& fields_;
  const Json& change_;
  const TextRules& rules_;
  void* into_;
};

}  // namespace

SharedFormat change_format(const Type& change) {
  std::ignore = json_format(change);  // It checks the row's rules.
  return dynamic_format(
      {},
      [&change](const Json& whole, const TextRules& rules, void* into) {
        ChangeReader(change, without_schema(whole), rules, into).read();
      },
      [&change](const void* value, std::string& out) { append_json(change, value, out); });
}

SharedFormat change_key_format(const Type& key) {
  const auto read = [&key](const Json& whole, const TextRules& rules, void* into) {
    const Json& columns = without_schema(whole);
    const Json& value = key.kind != Kind::record && columns.is_object() && columns.size() == 1 ? columns[0] : columns;
    key.kind == Kind::string ? read_text(key, value.text(), rules, into) : read_json(key, value.dump(), rules, into);
  };
  return dynamic_format({}, read, [&key](const void* value, std::string& out) { append_json(key, value, out); });
}

}  // namespace millrace::detail
