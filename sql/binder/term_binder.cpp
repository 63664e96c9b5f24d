#include <millrace/sql/binder/term_binder.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/sql/functions/casts.hpp>
#include <millrace/sql/functions/sealing.hpp>

namespace millrace::detail::sql {
namespace {

Expr field_named(const Expr& row, const Name& field) {
  if (row->type.id != TypeId::row) field.at.fail(fmt::format("a {} has no fields", to_string(row->type)));
  if (std::ranges::count(row->type.names, field.text) == 0)
    field.at.fail(fmt::format("the ROW has no field '{}'{}", field.text, suggest(field.text, row->type.names)));
  return call_built_in(".", {row, text_constant(field.text)});
}

Expr placed(const Expr& expression, const Position& at) {
  if (expression->form != Expression::Form::call || !expression->place.empty()) return expression;
  auto copy = std::make_shared<Expression>(*expression);
  copy->place = " at " + at.describe();
  return copy;
}

}  // namespace

Scope Scope::of(const Relation& relation, const std::string& table) {
  Scope scope;
  for (const PlanColumn& column : relation.columns) scope.columns.push_back({table, column.name, column.type});
  return scope;
}

std::pair<std::size_t, std::size_t> Scope::resolve(const std::vector<Name>& path) const {
  const bool is_qualified = path.size() > 1 && std::ranges::count(columns, path.front().text, &Column::table) > 0;
  const Name& name = path[is_qualified ? 1 : 0];
  std::optional<std::size_t> found;
  std::vector<std::string> known;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    const Column& column = columns[index];
    if (is_qualified ? column.table != path.front().text : column.is_hidden) continue;
    known.push_back(column.name);
    if (path.size() > 1 && !is_qualified && !column.table.empty() && std::ranges::count(known, column.table) == 0)
      known.push_back(column.table);
    if (column.name != name.text) continue;
    if (found)
      name.at.fail(
          fmt::format("several columns are named '{}'; put its table's name before it, or rename one", name.text));
    found = index;
  }
  if (found) return {*found, is_qualified ? 2 : 1};
  const bool was_in_double_quotes = name.at.script->text[name.at.offset] == '"';
  name.at.fail(fmt::format("there is no column {}'{}'{}{}", path.size() > 1 && !is_qualified ? "or table " : "",
                           name.text, was_in_double_quotes ? " (text needs 'single quotes')" : "",
                           suggest(name.text, known)));
}

Expr TermBinder::bind(const Term& term) const {
  const Expr bound = term.at.blame([&] {
    if (Expr replaced = replace_ ? replace_(term) : nullptr) return replaced;
    switch (term.kind) {
      case Term::Kind::literal:
        return constant(term.type, term.value);
      case Term::Kind::name:
        return bind_name(term);
      case Term::Kind::call:
        return placed(bind_call(term), term.at);
      case Term::Kind::cast:
        return placed(cast(bind(term.arguments.front()), term.type, catalog_.zone,
                           term.function == "CAST" ? OnFailure::error : OnFailure::null),
                      term.at);
      case Term::Kind::star:
        term.at.fail("'*' stands only in the list of a SELECT, and in COUNT(*)");
      default:
        term.at.refuse("a subquery within an expression",
                       "use a join, or `x IN (SELECT ...)` as a whole condition of WHERE");
    }
  });
  return catalog_.is_confidential ? as_confidential(bound) : bound;
}

Exprs TermBinder::bind(const std::vector<Term>& terms) const {
  Exprs all;
  all.reserve(terms.size());
  for (const Term& term : terms) all.push_back(bind(term));
  return all;
}

Expr TermBinder::condition(const Term& term) const {
  const Expr value = bind(term);
  if (value->type.id != TypeId::boolean && value->type.id != TypeId::null)
    term.at.fail(fmt::format("a condition must be a BOOLEAN, and this is a {}", to_string(value->type)));
  return cast(value, TypeId::boolean, nullptr);
}

Expr TermBinder::key(const Term& term) const {
  Expr value = bind(term);
  if (!value->type.is_comparable())
    term.at.fail(fmt::format("rows cannot be grouped or sorted by a {}", to_string(value->type)));
  return value;
}

Ordering TermBinder::ordering(const SortTerm& sort) const {
  return {key(sort.term), sort.is_descending, sort.nulls_first};
}

AggregateCall TermBinder::aggregate(const Term& term, bool is_updated) const {
  const bool counts_rows =
      term.function == "COUNT" && term.arguments.size() == 1 && term.arguments.front().kind == Term::Kind::star;
  if (term.function == "LAG" && !term.over) term.at.fail("LAG needs OVER");
  if (counts_rows && term.is_distinct) term.at.fail("COUNT(DISTINCT *) needs a column in place of '*'");
  const Exprs arguments = counts_rows ? Exprs{integer_constant(1, TypeId::int32)} : bind(term.arguments);
  AggregateCall call = term.at.blame([&] { return make_aggregate_call({term.function, arguments, catalog_.zone}); });
  call.is_distinct = term.is_distinct;
  if (term.filter) call.filter = condition(*term.filter);
  if (call.is_distinct && !call.argument->type.is_comparable())
    term.at.fail("maps cannot be compared, as DISTINCT must");
  if (is_updated && call.function->retraction == AggregateFunction::Retraction::impossible)
    term.at.refuse(term.function + " of rows that can change");
  return call;
}

Duration TermBinder::duration(const Term& term) const {
  const Expr value = bind(term);
  if (!value->is_constant() || value->value.is_null || value->type.id != TypeId::day_interval)
    term.at.fail("expected a constant interval of days or less, such as INTERVAL '5' MINUTE");
  return Duration(value->value.integer / 1000);
}

Expr TermBinder::bind_name(const Term& term) const {
  const std::string& first = term.path.front().text;
  if (term.path.size() == 1 && upper_case(first) == "PI" &&
      std::ranges::count(scope_.columns, first, &Scope::Column::name) == 0)
    return call_built_in("PI", {});
  const auto [column, taken] = scope_.resolve(term.path);
  Expr value = column_at(column, scope_.columns[column].type);
  for (const Name& field : std::span(term.path).subspan(taken)) value = field_named(value, field);
  return value;
}

Expr TermBinder::bind_simple_case(const Term& term) const {
  const Expr subject = bind(term.arguments.front());
  Exprs arguments;
  for (const Term& argument : std::span(term.arguments).subspan(1)) {
    Exprs parts = argument.is_call("WHEN") ? bind(argument.arguments) : Exprs();
    if (!parts.empty()) parts.insert(parts.begin(), subject);
    arguments.push_back(parts.empty() ? bind(argument)
                                      : argument.at.blame([&] { return call_built_in("IN", parts, catalog_.zone); }));
  }
  return call_built_in("CASE", arguments, catalog_.zone);
}

// Rows are compared field by field, so a null field can make the result null.
Expr TermBinder::bind_row_comparison(const Term& term) const {
  const Exprs left = bind(term.arguments.front().arguments);
  Exprs alternatives;
  for (const Term& row : std::span(term.arguments).subspan(1)) {
    if (row.arguments.size() != left.size()) row.at.fail("the rows must have equal numbers of fields");
    Exprs fields;
    for (const Expr& right : bind(row.arguments))
      fields.push_back(call_built_in("=", {left[fields.size()], right}, catalog_.zone));
    alternatives.push_back(call_built_in("AND", fields));
  }
  const Expr is_equal = alternatives.size() == 1 ? alternatives.front() : call_built_in("OR", alternatives);
  return term.is_call("<>") ? call_built_in("NOT", {is_equal}) : is_equal;
}

Expr TermBinder::bind_call(const Term& term) const {
  if ((term.is_call("=") || term.is_call("<>") || term.is_call("IN")) &&
      std::ranges::all_of(term.arguments, [](const Term& each) { return each.is_call("ROW"); }))
    return bind_row_comparison(term);
  if (term.is_call("NOT") && term.arguments.front().kind == Term::Kind::subquery)
    term.at.refuse("NOT IN or NOT EXISTS with a subquery",
                   "use a LEFT JOIN, and keep the rows whose right key IS NULL");
  if (term.is_call("CASE OF")) return bind_simple_case(term);
  if (term.is_call(".")) return field_named(bind(term.arguments[0]), {term.arguments[1].value.text, term.at});
  if (term.is_call("BETWEEN")) {
    const Exprs parts = bind(term.arguments);
    return call_built_in("AND", {placed(call_built_in(">=", {parts[0], parts[1]}, catalog_.zone), term.at),
                                 placed(call_built_in("<=", {parts[0], parts[2]}, catalog_.zone), term.at)});
  }
  const Functions& functions = catalog_.functions.contains(term.function) ? catalog_.functions : built_in_functions();
  const auto function = functions.find(term.function);
  if (function == functions.end()) refuse_function(term);
  if (term.over || term.filter || term.is_distinct)
    term.at.fail("only an aggregate function takes DISTINCT, FILTER or OVER");
  Call call{term.function, bind(term.arguments), catalog_.zone};
  return function->second(call);
}

void TermBinder::refuse_function(const Term& term) const {
  const auto is_among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, term.function) > 0;
  };
  if (is_among({"PROCTIME", "NOW", "CURRENT_TIMESTAMP", "CURRENT_DATE", "CURRENT_TIME", "LOCALTIMESTAMP", "LOCALTIME",
                "CURRENT_ROW_TIMESTAMP", "CURRENT_WATERMARK", "RAND", "RAND_INTEGER", "UUID"})) {
    term.at.refuse(term.function,
                   "a replay must give the same results as a live run. For the time at which Kafka got a "
                   "record, declare a column TIMESTAMP_LTZ(3) METADATA FROM 'timestamp'");
  }
  if (is_among({"RANK", "DENSE_RANK", "LEAD", "NTILE", "PERCENT_RANK", "CUME_DIST"}))
    term.at.refuse(term.function, "ROW_NUMBER and LAG are");
  if (std::ranges::count(aggregate_names(), term.function) > 0 || term.function == "ROW_NUMBER") {
    term.at.fail(term.over
                     ? "OVER stands only in the list of a SELECT"
                     : term.function +
                           " cannot stand here; an aggregate belongs in SELECT or HAVING, and not within another");
  }
  std::vector<std::string> known = aggregate_names();
  for (const Functions* functions : {&built_in_functions(), &catalog_.functions}) {
    for (const auto& [name, function] : *functions) known.push_back(name);
  }
  if (is_among({"LENGTH", "LEN"})) term.at.refuse(term.function, "did you mean 'CHAR_LENGTH'?");
  if (is_among({"DATE"})) term.at.refuse(term.function, "write CAST(time AS DATE)");
  if (is_among({"COLLECT"})) term.at.refuse(term.function, "use ARRAY_AGG");
  if (is_among({"MEDIAN", "PERCENTILE"})) term.at.refuse(term.function);
  if (is_among({"DATE_TRUNC"})) term.at.refuse(term.function, "write FLOOR(time TO DAY)");
  term.at.fail(fmt::format("the function {} is not supported{}", term.function, suggest(term.function, known)));
}

bool is_aggregate(const Term& term) {
  return term.kind == Term::Kind::call && !term.over && std::ranges::count(aggregate_names(), term.function) > 0;
}

bool any_term(const Term& term, const std::function<bool(const Term&)>& test) {
  const auto passes = [&](const Term& part) { return any_term(part, test); };
  return test(term) || std::ranges::any_of(term.arguments, passes) ||
         (term.over && (std::ranges::any_of(term.over->partition, passes) ||
                        std::ranges::any_of(term.over->order, passes, &SortTerm::term)));
}

std::size_t time_column(const Expr& value, const Relation& input, Position at, std::string_view use) {
  if (input.is_updated)
    at.refuse(fmt::format("{} over rows that can change", use),
              "group by a window such as TUMBLE, and go by its window_time");
  if (value->is_column() && input.columns[value->column].is_time()) return value->column;
  const auto time = std::ranges::find_if(input.columns, &PlanColumn::is_time);
  at.fail(fmt::format(
      "{} needs the event time: a column that has a WATERMARK, or a window_time, passed on unchanged. {}", use,
      time != input.columns.end() ? fmt::format("Here that is '{}'", time->name)
                                  : "Declare one in CREATE TABLE, as in WATERMARK FOR ts AS ts - INTERVAL '5' SECOND"));
}

}  // namespace millrace::detail::sql
