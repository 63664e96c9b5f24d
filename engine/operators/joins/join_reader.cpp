#include <millrace/engine/operators/joins/join_reader.hpp>

#include <fmt/format.h>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/codec/json/json_writer.hpp>
#include <millrace/engine/graph/stored_value.hpp>
#include <millrace/engine/operators/tables/versions.hpp>
#include <millrace/engine/query/task_reader.hpp>

namespace millrace::detail {
namespace {

class JoinedRowsReader final : public JoinReader {
 public:
  JoinedRowsReader(const ObjectType& keys, std::vector<JoinedRows> sides)
      : JoinReader(keys), sides_(std::move(sides)) {}

  void list_keys(TaskReader& task, std::size_t most, std::set<std::string>& keys) const override {
    for (const JoinedRows& side : sides_)
      task.add_keys(task.prefix_of(side.part), side.form == Form::versions ? wire::sortable_size : 0, most, keys);
  }

 private:
  using Form = JoinedRows::Form;

  // Returns the row in the stored format.
  static std::optional<std::string> find_row(TaskReader& task, const JoinedRows& side, std::string_view key) {
    const std::string place = task.prefix_of(side.part).append(key);
    const auto cursor = task.state().scan(place, place);
    if (!cursor->valid()) return std::nullopt;
    const StoredValue entry(cursor->value());
    if (side.form == Form::marks_deletes && entry.marks[1] != 0) return std::nullopt;
    if (side.form == Form::versions && Versions::is_delete(entry.marks)) return std::nullopt;
    return side.form == Form::in_string ? entry.text() : std::string(entry.object);
  }

  [[nodiscard]] std::string json_for(TaskReader& task, std::string_view key) const override {
    std::string json;
    bool has_row = false;
    for (const JoinedRows& side : sides_) {
      json += fmt::format(R"({}"{}":)", json.empty() ? '{' : ',', side.side);
      if (const std::optional<std::string> stored = find_row(task, side, key)) {
        const Scratch row(*side.rows);
        read_stored(side.rows->layout(), *stored, row.get(), side.rows->initial());
        append_json(side.rows->layout(), row.get(), json);
        has_row = true;
      } else {
        json += "null";
      }
    }
    return has_row ? json + '}' : "";
  }

  std::vector<JoinedRows> sides_;
};

class ReadableJoin final : public OperatorDefinition {
 public:
  ReadableJoin(std::shared_ptr<const OperatorDefinition> plain, std::shared_ptr<const StoreReader> reader)
      : plain_(std::move(plain)), reader_(std::move(reader)) {}

  [[nodiscard]] std::unique_ptr<Operator> make(TaskContext& context, const OperatorNode& node) const override {
    return plain_->make(context, node);
  }

  [[nodiscard]] std::shared_ptr<const StoreReader> reader_of(const OperatorNode& /*node*/,
                                                             const StoreDescription& /*store*/) const override {
    return reader_;
  }

 private:
  std::shared_ptr<const OperatorDefinition> plain_;
  std::shared_ptr<const StoreReader> reader_;
};

}  // namespace

// The value is a string that holds JSON. As a custom type it is written as it is, so every number keeps its digits.
const Type* JoinReader::values() const {
  static constexpr CustomOps as_it_is{
      .encode = [](const void* value, std::string& out) { out += *static_cast<const std::string*>(value); },
      .decode = [](std::string_view bytes, void* into) { static_cast<std::string*>(into)->assign(bytes); }};
  static constexpr Type json{.kind = Kind::custom, .size = sizeof(std::string), .custom = &as_it_is};
  return &json;
}

void JoinReader::read(TaskReader& task, std::string_view key, KeyResult& into) const {
  if (std::string json = json_for(task, key); !json.empty()) into.cells.push_back({0, 0, false, {std::move(json)}});
}

void JoinReader::present(const KeyResult& found, const Outlet& outlet) const {
  const RecordInfo info;
  const Scratch key(keys_);
  read_ordered(keys_.layout(), found.key.data, key.get());
  outlet.send({info, key.get(), &found.cells.at(0).object.data});
}

void make_rows_readable(OperatorNode& node, const ObjectType& keys, std::vector<JoinedRows> sides) {
  node.stores.front().types = typeid(OnlyAsJson);
  node.definition =
      std::make_shared<ReadableJoin>(node.definition, std::make_shared<JoinedRowsReader>(keys, std::move(sides)));
}

}  // namespace millrace::detail
