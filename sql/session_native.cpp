// What a session exchanges with a C++ program: streams and functions.
#include <algorithm>
#include <deque>

#include <fmt/format.h>

#include <millrace/sql/binder/query_binder.hpp>
#include <millrace/sql/functions/casts.hpp>
#include <millrace/sql/session.hpp>
#include <millrace/sql/syntax/parser.hpp>
#include <millrace/sql/types/native.hpp>

namespace millrace::detail::sql {
namespace {

DataType native_type(const Type& type, const std::string& use) try {
  return data_type_of(type);
} catch (const TypeError& error) {
  throw SetupError(fmt::format("{}: {}", use, error.what()));
}

// A struct's members are the columns. Any other value is one column, named `value`.
DataType as_row(const DataType& type) { return type.id == TypeId::row ? type : row_of({"value"}, {type}); }

// One object, which is made anew for each copy of this. So a step's function can have one for each task.
class OwnObject {
 public:
  explicit OwnObject(const ObjectType& type) : type_(type), object_(type) {}
  OwnObject(const OwnObject& other) : OwnObject(other.type_) {}
  OwnObject& operator=(const OwnObject&) = delete;
  ~OwnObject() = default;

  [[nodiscard]] void* get() const { return object_.get(); }

 private:
  const ObjectType& type_;
  Scratch object_;
};

}  // namespace

void Session::add_stream(const std::string& name, Edge records, const Type& values) {
  const DataType type = native_type(values, fmt::format("table '{}'", name));
  const DataType row = as_row(type);
  Table table{.name = {name, {&keep({"table " + name, name})}}, .topics = {name}};
  for (std::size_t index = 0; index < row.parts.size(); ++index)
    table.columns.push_back({row.names[index], row.parts[index]});
  if (std::ranges::count(row.names, "rowtime") > 0)
    table.name.at.fail("'rowtime' is the column of the event time, so rename that member");
  table.time_column = table.columns.size();
  table.columns.push_back({"rowtime", {TypeId::timestamp_ltz, 3}});
  table.stream = job_.graph.add_step(
      "rows of " + name, records,
      [&values, is_row = type == row, value = Value(), cells = Row(table.columns.size())](
          const Record& record, const Outlet& outlet) mutable {
        read_native(values, record.value, is_row ? value : cells.front());
        if (is_row && value.is_null) return;
        if (is_row) std::ranges::swap_ranges(value.mutable_items(), cells);
        cells.back().is_null = __builtin_mul_overflow(millis(record.info.time), 1000, &cells.back().integer);
        outlet.send({record.info, record.key, cells.data()});
      });
  catalog_.add_table(std::move(table));
}

Edge Session::add_query(const std::string& name, std::string text, const ObjectType& values) {
  const Script& script = keep_sql({"query " + name, std::move(text)});
  const std::vector<Statement> statements = parse_script(script);
  const auto* query = statements.size() == 1 ? std::get_if<std::shared_ptr<const Query>>(&statements.front()) : nullptr;
  if (query == nullptr) Position{&script}.fail("expected one SELECT; give other statements to execute()");
  const Position at = (*query)->at;
  const RelationPointer rows = QueryBinder(catalog_).relation(**query);
  if (rows->is_updated)
    at.fail(
        "this query changes its rows, which a stream cannot; group by a window, or INSERT INTO an 'upsert-kafka' "
        "table");

  const DataType type = native_type(values.layout(), script.name);
  const DataType row = as_row(type);
  const std::vector<std::string> names = names_of(*rows);
  if (type != row && names.size() != 1) at.fail("the query has several columns, so its results need a struct");
  Exprs members;
  for (const std::string& member : row.names) {
    const std::size_t column = type != row ? 0 : std::ranges::find(names, member) - names.begin();
    if (column == names.size())
      at.fail(fmt::format("the query has no column for the member '{}'{}", member, suggest(member, names)));
    members.push_back(assigned_to({member, row.parts[members.size()]}, column_at(column, rows->columns[column].type),
                                  at, catalog_.zone));
  }
  const RelationPointer results =
      make_project(at, rows, {type == row ? Exprs{call_built_in("ROW", members)} : members}, {""});
  return job_.graph.add_step(
      "values of " + name, Lowering(job_, name, catalog_.time_to_live).rows_of(*results),
      [&values, object = OwnObject(values), key = std::string()](const Record& record, const Outlet& outlet) {
        write_native(values.layout(), *cells_of(record.value), object.get());
        RecordInfo info = record.info;
        info.has_key = false;
        outlet.send({info, &key, object.get()});
      },
      {.rekeys = true});
}

// The result is null if an argument is, unless that parameter is an optional.
void Session::add_function(const std::string& name, const std::vector<const ObjectType*>& parameters,
                           const ObjectType& result, NativeFunction native) {
  const std::string use = fmt::format("function '{}'", name);
  const std::string upper = upper_case(name);
  if (built_in_functions().contains(upper) || catalog_.functions.contains(upper) ||
      std::ranges::count(aggregate_names(), upper) > 0)
    throw SetupError(use + " exists already; choose another name");
  std::vector<DataType> types;
  types.reserve(parameters.size());
  for (const ObjectType* parameter : parameters) types.push_back(native_type(parameter->layout(), use));
  const Kernel kernel = [parameters, &result, native = std::move(native)](std::span<const Vector> arguments, Mask rows,
                                                                          Value* out) {
    std::deque<Scratch> objects;
    std::vector<const void*> addresses;
    addresses.reserve(parameters.size());
    for (const ObjectType* parameter : parameters) addresses.push_back(objects.emplace_back(*parameter).get());
    const Scratch returned(result);
    for_each_row(rows, [&](int row) {
      for (std::size_t index = 0; index < parameters.size(); ++index) {
        const Type& type = parameters[index]->layout();
        if (arguments[index][row].is_null && type.kind != Kind::optional) return void(out[row].is_null = true);
        write_native(type, arguments[index][row], objects[index].get());
      }
      native(addresses.data(), returned.get());
      read_native(result.layout(), returned.get(), out[row]);
    });
  };
  catalog_.functions[upper] = [types, kernel, type = native_type(result.layout(), use)](Call& call) {
    if (!std::ranges::equal(types_of(call.arguments), types, is_assignable)) {
      std::string wanted;
      for (const DataType& each : types) wanted += (wanted.empty() ? "" : ", ") + to_string(each);
      call.refuse("it takes (" + wanted + ')');
    }
    for (std::size_t index = 0; index < types.size(); ++index)
      call.arguments[index] = cast(call.arguments[index], types[index], call.zone);
    return call.make(type, kernel);
  };
}

}  // namespace millrace::detail::sql
