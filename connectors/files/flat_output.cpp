// A row in the spool is its cells that are not null, and then a zero. In the terms of codec/binary/wire.hpp, a cell is:
//
//   column  varint  from 1
//   kind    byte    a FlatCell::Kind
//   text    bytes

#include <millrace/connectors/files/flat_output.hpp>

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <simdjson.h>

#include <millrace/codec/binary/wire.hpp>
#include <millrace/codec/text/text.hpp>
#include <millrace/connectors/files/csv_cells.hpp>

namespace millrace::detail::files {

namespace json = simdjson::ondemand;

class FlatOutput::Flattener {
 public:
  explicit Flattener(std::string file) : file_(std::move(file)) {}

  /// Returns the row as it is stored in the spool. The view is valid until the next call.
  std::string_view flatten(std::string_view value) {
    ++rows_;
    row_.clear();
    // The value is wrapped in an array, so that a lone number or string is parsed like any other value.
    text_.assign("[").append(value).append("]").append(simdjson::SIMDJSON_PADDING, ' ');
    try {
      json::document document = parser_.iterate(text_.data(), value.size() + 2, text_.size());
      for (json::value root : document.get_array()) {
        path_.clear();
        if (root.type() == json::json_type::object) {
          add_members(root, 1);
        } else if (root.type() != json::json_type::null) {
          path_ = "value";
          add(root, 1);
        }
      }
    } catch (const simdjson::simdjson_error& error) {
      throw Error(fmt::format("cannot write row {} of {}, as its value is not JSON ({}); write JSON Lines instead",
                              rows_, file_, error.what()));
    }
    row_.push_back(0);
    return row_;
  }

  /// Returns the column names in the order in which they were first seen. A column that only ever stood for an absent
  /// object gets no name.
  [[nodiscard]] std::vector<std::optional<std::string>> names() const {
    std::vector<std::optional<std::string>> names(columns_.size());
    for (const auto& [name, column] : columns_) {
      const auto child = columns_.lower_bound(name + '.');
      const bool is_parent = child != columns_.end() && child->first.starts_with(name + '.');
      if (column.has_content || !is_parent) names[column.index] = name;
    }
    return names;
  }

 private:
  struct Column {
    std::size_t index = 0;
    std::int64_t last_row = 0;
    bool has_content = false;
  };

  /// Returns false if the object has no members.
  bool add_members(json::object object, int depth) {
    const std::size_t parent = path_.size();
    bool any = false;
    for (json::field field : object) {
      if (depth > 1) path_.push_back('.');
      path_ += field.unescaped_key().value();
      add(field.value(), depth);
      path_.resize(parent);
      any = true;
    }
    return any;
  }

  void add(json::value value, int depth) {
    const json::json_type type = value.type();
    if (type == json::json_type::null) {
      column();
    } else if (type == json::json_type::object && depth < max_nesting) {
      if (!add_members(value, depth + 1)) add_cell(column(), FlatCell::Kind::text, "{}");
    } else {
      const bool is_string = type == json::json_type::string;
      std::string_view text = is_string ? value.get_string(true).value() : value.raw_json().value();
      if (!is_string) text = trimmed(text);
      Column& chosen = column();
      chosen.has_content = true;
      add_cell(chosen, type == json::json_type::number ? FlatCell::Kind::number : FlatCell::Kind::text, text);
    }
  }

  void add_cell(const Column& column, FlatCell::Kind kind, std::string_view text) {
    wire::append_varint(column.index + 1, row_);
    row_.push_back(static_cast<char>(kind));
    wire::append_bytes(text, row_);
  }

  // Two members can have one path, as in {"a.b":1,"a":{"b":2}}. The second gets the column `a.b (2)`.
  Column& column() {
    Column* chosen = &column_named(path_);
    for (int copy = 2; chosen->last_row == rows_; ++copy) chosen = &column_named(fmt::format("{} ({})", path_, copy));
    chosen->last_row = rows_;
    return *chosen;
  }

  Column& column_named(const std::string& name) {
    const auto [found, added] = columns_.try_emplace(name, Column{.index = columns_.size()});
    if (added) name_bytes_ += name.size();
    if (columns_.size() > max_columns || name_bytes_ > max_record_bytes) {
      throw Error(
          fmt::format("{} would pass the limit of {} columns, or of {} MiB for their names, at row {}; each key "
                      "of a map is a column, so write JSON Lines instead",
                      file_, max_columns, max_record_bytes >> 20, rows_));
    }
    return found->second;
  }

  std::string file_;
  json::parser parser_;
  std::map<std::string, Column> columns_;
  std::size_t name_bytes_ = 0;
  std::int64_t rows_ = 0;
  std::string text_;
  std::string path_;
  std::string row_;
};

FlatOutput::FlatOutput(OutputFile& file) : file_(file), flattener_(std::make_unique<Flattener>(file.name())) {}

FlatOutput::~FlatOutput() = default;

void FlatOutput::write(const OutRecord& record) {
  const std::string_view value = record.value.value_or(record.tombstone_json);
  if (!record.is_row) return spool_.append(0, flattener_->flatten(value));
  spool_.append(0, flattener_->flatten(fmt::format(R"({{"key":{},"value":{}{}}})", record.key.value_or("null"), value,
                                                   record.value ? "" : R"(,"deleted":true)")));
}

void FlatOutput::complete() {
  if (spool_.partitions() == 0) return;
  spool_.seal();
  std::vector<std::string> columns;
  for (std::optional<std::string>& name : flattener_->names()) {
    places_.push_back(name ? std::optional(columns.size()) : std::nullopt);
    if (name) columns.push_back(std::move(*name));
  }
  if (columns.empty()) columns.emplace_back("value");
  width_ = columns.size();
  print(columns, file_);
}

void FlatOutput::for_each_row(const std::function<void(std::span<const FlatCell>)>& take) const {
  std::vector<FlatCell> row(width_);
  Spool::Cursor cursor(spool_, 0);
  for (wire::Reader block(cursor.next()); !block.done(); block = wire::Reader(cursor.next())) {
    while (!block.done()) {
      std::ranges::fill(row, FlatCell());
      while (const std::uint64_t column = block.varint()) {
        const FlatCell cell{.kind = static_cast<FlatCell::Kind>(block.byte()), .text = block.bytes()};
        if (const std::optional<std::size_t> place = places_[column - 1]) row[*place] = cell;
      }
      take(row);
    }
  }
}

}  // namespace millrace::detail::files
