#include <millrace/sql/binder/query_binder.hpp>

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <millrace/sql/binder/select_list.hpp>
#include <millrace/sql/functions/casts.hpp>

namespace millrace::detail::sql {
namespace {

RelationPointer distinct_rows(Position at, const RelationPointer& input) {
  return first_columns(at, make_aggregate(at, input, {input->column_values()}), names_of(*input));
}

// As in Flink, a name that is taken gets a number.
std::vector<std::string> unique_names(std::vector<std::string> names) {
  std::set<std::string> taken;
  for (std::string& name : names) {
    const std::string base = name;
    for (int number = 0; !taken.insert(name).second; ++number) name = base + std::to_string(number);
  }
  return names;
}

std::string default_name(const Term& term, std::size_t position) {
  if (term.kind == Term::Kind::name) return term.path.back().text;
  return term.is_call(".") ? term.arguments[1].value.text : fmt::format("EXPR${}", position);
}

// Returns the column that an ORDER BY names by its name or its position, if it does.
std::optional<std::size_t> output_column(const Term& term, const std::vector<std::string>& names) {
  if (term.kind == Term::Kind::literal && term.type.is_integer()) {
    if (term.value.integer < 1 || term.value.integer > std::ssize(names))
      term.at.fail("the SELECT has no item at this position");
    return term.value.integer - 1;
  }
  if (term.kind != Term::Kind::name || term.path.size() > 1) return std::nullopt;
  const auto name = std::ranges::find(names, term.path.front().text);
  return name != names.end() ? std::optional<std::size_t>(name - names.begin()) : std::nullopt;
}

Ordering ordering_by(std::size_t column, const DataType& type, const SortTerm& sort) {
  if (!type.is_comparable()) sort.term.at.fail(fmt::format("rows cannot be sorted by a {}", to_string(type)));
  return {column_at(column, type), sort.is_descending, sort.nulls_first};
}

RelationPointer union_of(Position at, std::vector<RelationPointer> inputs, Zone zone) {
  std::vector<DataType> types = types_of(inputs.front()->column_values());
  for (const RelationPointer& input : inputs) {
    if (input->columns.size() != types.size())
      input->at.fail(fmt::format("this query has {} columns, and the first of the UNION has {}", input->columns.size(),
                                 types.size()));
    for (std::size_t index = 0; index < types.size(); ++index) {
      const std::optional<DataType> common = common_type(types[index], input->columns[index].type);
      if (!common) {
        input->at.fail(fmt::format("column {} of this query is a {}, and before it the UNION has a {}", index + 1,
                                   to_string(input->columns[index].type), to_string(types[index])));
      }
      types[index] = *common;
    }
  }
  for (RelationPointer& input : inputs) {
    Exprs values = input->column_values();
    for (std::size_t index = 0; index < types.size(); ++index) values[index] = cast(values[index], types[index], zone);
    input = make_project(input->at, input, {values}, names_of(*input));
  }
  return make_union(at, std::move(inputs));
}

}  // namespace

RelationPointer first_columns(Position at, const RelationPointer& input, const std::vector<std::string>& names) {
  Exprs values = input->column_values();
  values.resize(names.size());
  return make_project(at, input, {values}, names);
}

std::vector<std::string> column_aliases(const std::vector<Name>& names, std::size_t count) {
  if (names.size() != count)
    names.front().at.fail(fmt::format("there are {} names for {} columns", names.size(), count));
  std::vector<std::string> texts;
  texts.reserve(names.size());
  for (const Name& name : names) texts.push_back(name.text);
  return texts;
}

// `x IN (SELECT ...)` is a join with the distinct rows of that query.
Bound QueryBinder::bind_where(Bound from, const Term& where) {
  const std::span<const Term> parts = where.is_call("AND") ? where.arguments : std::span(&where, 1);
  const auto is_in_query = [](const Term& part) { return part.kind == Term::Kind::subquery && part.function == "IN"; };
  const TermBinder binder(catalog_, from.scope);
  Exprs conditions;
  for (const Term& part : parts) conditions.push_back(is_in_query(part) ? nullptr : binder.condition(part));
  from.relation = where.at.blame([&] { return make_filter(from.relation, all_of(conditions)); });
  for (const Term& part : parts) {
    if (!is_in_query(part)) continue;
    const RelationPointer values = relation(*part.query);
    if (values->columns.size() != 1) part.query->at.fail("the query after IN must have one column");
    const Expr value = column_at(from.relation->columns.size(), values->columns.front().type);
    const Expr condition =
        part.at.blame([&] { return call_built_in("=", {binder.bind(part.arguments.front()), value}, catalog_.zone); });
    const RelationPointer joined =
        make_join(part.at, from.relation, distinct_rows(part.at, values), {.condition = condition});
    from.relation = first_columns(part.at, joined, names_of(*from.relation));
  }
  return from;
}

Output QueryBinder::bind_select(const Select& select, const std::vector<SortTerm>& order) {
  Bound from = bind_table(*select.from);
  if (select.where) from = bind_where(std::move(from), *select.where);
  std::vector<const Term*> terms;
  terms.reserve(select.items.size() + order.size());
  for (const SelectItem& item : select.items) terms.push_back(&item.term);
  for (const SortTerm& sort : order) terms.push_back(&sort.term);
  if (select.qualify) terms.push_back(&*select.qualify);
  for (const auto& [term, alias] : select.items) {
    for (const Scope::Column& column : from.scope.columns) {
      if (term.kind != Term::Kind::star || !column.is_selected_by(term)) continue;
      if (!column.file.empty()) catalog_.note_star_over(column.file);
      if (column.unnest) catalog_.note_whole_uses(whole_uses_of_elements(*column.unnest));
    }
  }
  const SelectList list(catalog_, select, std::move(from), terms);

  Exprs values;
  std::vector<std::string> names;
  for (const auto& [term, alias] : select.items) {
    const auto columns =
        term.kind == Term::Kind::star
            ? list.expand(term)
            : std::vector{std::pair(list.bind(term), alias ? alias->text : default_name(term, names.size()))};
    for (const auto& [value, name] : columns) {
      values.push_back(value);
      names.push_back(name);
    }
    if (values.size() > most_columns)
      term.at.fail(fmt::format("the query has more than the limit of {} columns", most_columns));
  }
  Output output{.width = values.size()};
  for (const SortTerm& sort : order) {
    const std::optional<std::size_t> named = output_column(sort.term, names);
    const std::size_t column = named ? *named : cell_for(list.bind(sort.term), values);
    if (select.is_distinct && column >= output.width)
      sort.term.at.fail("with DISTINCT, only the selected columns can be sorted by");
    output.order.push_back(ordering_by(column, values[column]->type, sort));
  }
  names.resize(values.size());
  output.relation = make_project(select.at, list.relation(), {values}, unique_names(names));
  if (select.is_distinct) output.relation = distinct_rows(select.at, output.relation);
  return output;
}

RelationPointer QueryBinder::bind_union(const Query& query) {
  std::vector<RelationPointer> inputs;
  for (std::size_t count = 0; const Select& select : query.selects) {
    inputs.push_back(bind_select(select, {}).relation);
    if (++count == query.distinct_selects)
      inputs = {distinct_rows(select.at, union_of(query.at, inputs, catalog_.zone))};
  }
  return inputs.size() == 1 ? inputs.front() : union_of(query.at, inputs, catalog_.zone);
}

Output QueryBinder::output(const Query& query) {
  const std::size_t enclosing = named_.size();
  for (const NamedQuery& named : query.with)
    named_.emplace_back(named.name.text, relation(*named.query, named.columns));
  Output result =
      query.selects.size() == 1 ? bind_select(query.selects.front(), query.order) : Output{bind_union(query)};
  named_.resize(enclosing);
  if (query.selects.size() > 1) {
    result.width = result.relation->columns.size();
    for (const SortTerm& sort : query.order) {
      const std::optional<std::size_t> column = output_column(sort.term, names_of(*result.relation));
      if (!column) sort.term.at.fail("a UNION can be sorted only by the names or the positions of its columns");
      result.order.push_back(ordering_by(*column, result.relation->columns[*column].type, sort));
    }
  }
  if (!query.limit) return result;
  const Expr number = column_at(result.relation->columns.size(), TypeId::int64);
  result.relation = make_filter(make_rank(query.at, result.relation, {.order = result.order}),
                                call_built_in("<=", {number, integer_constant(*query.limit)}));
  result.order = {{number}};
  return result;
}

RelationPointer QueryBinder::relation(const Query& query, const std::vector<Name>& names) {
  if (!query.order.empty() && !query.limit)
    query.order.front().term.at.refuse("ORDER BY without LIMIT, other than at the end of a bare SELECT");
  const Output result = output(query);
  std::vector<std::string> own = names_of(*result.relation);
  own.resize(result.width);
  if (names.empty() && own.size() == result.relation->columns.size()) return result.relation;
  return first_columns(query.at, result.relation, names.empty() ? own : column_aliases(names, result.width));
}

}  // namespace millrace::detail::sql
