// The FROM clause.
#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include <millrace/sql/binder/query_binder.hpp>

namespace millrace::detail::sql {
namespace {

Scope joined_scope(Scope left, const Scope& right) {
  left.columns.insert(left.columns.end(), right.columns.begin(), right.columns.end());
  return left;
}

void rename_columns(std::span<Scope::Column> columns, const TableTerm& table) {
  for (Scope::Column& column : columns) column.table = table.alias ? table.alias->text : column.table;
  if (table.column_aliases.empty()) return;
  for (auto column = columns.begin(); const std::string& name : column_aliases(table.column_aliases, columns.size()))
    column++->name = name;
}

// Windows over instants follow the local clocks. Short ones have the same bounds as in UTC, as long as they divide the
// zone's offset.
Window in_zone(const Window& window, Zone zone, Position at) {
  const WindowShape& shape = window.shape();
  if (zone == nullptr || shape.is_session) return window;
  if (shape.size == std::chrono::days(1) && shape.hop == shape.size) {
    const Window local_days = days(zone->name()).offset(shape.offset);
    return shape.cumulates() ? cumulating(local_days, shape.step) : local_days;
  }
  const std::chrono::sys_days summer = std::chrono::year(2025) / 7 / 1;
  if (std::chrono::hours(1) % shape.size == Duration() && shape.size % shape.hop == Duration() &&
      zone->get_info(summer).offset % shape.hop == Duration())
    return window;
  at.refuse(fmt::format("this window over a TIMESTAMP_LTZ in {}", zone->name()),
            "outside UTC, a window must be one day long, or divide both an hour and the zone's offset");
}

Window window_for(const from::Windows& windows, const std::vector<Duration>& lengths, Position at) {
  const std::size_t required = windows.function == "HOP" || windows.function == "CUMULATE" ? 2 : 1;
  if (required == 2 && lengths[0] > lengths[1])
    at.fail(fmt::format("{} takes the {} first, and then a size that is at least as long", windows.function,
                        windows.function == "HOP" ? "slide" : "step"));
  try {
    if (windows.function == "SESSION") return session(lengths[0]);
    const Duration size = lengths[required - 1];
    const Window period = windows.function == "HOP" ? hopping(size, lengths[0]) : tumbling(size);
    const Duration given = lengths.size() > required ? lengths.back() : Duration();
    const Duration every = period.shape().hop;
    const Window shifted = period.offset((given % every + every) % every);
    return windows.function == "CUMULATE" ? cumulating(shifted, lengths[0]) : shifted;
  } catch (const SetupError& error) {
    at.fail(error.what());
  }
}

// The columns of USING come first, and hide those of the two sides.
Bound join_using(Position at, const Bound& left, const Bound& right, const from::Join& join, Zone zone) {
  Scope scope = joined_scope(left.scope, right.scope);
  Exprs conditions;
  Exprs values;
  Scope shared;
  for (const Name& name : join.using_columns) {
    Exprs pair;
    for (const std::size_t column :
         {left.scope.resolve({name}).first, left.scope.columns.size() + right.scope.resolve({name}).first}) {
      pair.push_back(column_at(column, scope.columns[column].type));
      scope.columns[column].is_hidden = true;
    }
    conditions.push_back(name.at.blame([&] { return call_built_in("=", pair, zone); }));
    values.push_back(join.type == JoinType::full ? name.at.blame([&] { return call_built_in("COALESCE", pair, zone); })
                                                 : pair[join.type == JoinType::right ? 1 : 0]);
    shared.columns.push_back({"", name.text, values.back()->type});
  }
  const RelationPointer joined = make_join(at, left.relation, right.relation, {join.type, all_of(conditions)});
  std::ranges::move(joined->column_values(), std::back_inserter(values));
  scope = joined_scope(shared, scope);
  std::vector<std::string> names;
  names.reserve(scope.columns.size());
  for (const Scope::Column& column : scope.columns) names.push_back(column.name);
  return {make_project(at, joined, {values}, names), scope};
}

}  // namespace

Bound add_windows_to(Bound input, Position at, const from::Windows& windows, const Catalog& catalog) {
  const TermBinder binder(catalog, input.scope);
  const Expr time = binder.bind(windows.time);
  std::vector<Duration> lengths;
  lengths.reserve(windows.intervals.size());
  for (const Term& interval : windows.intervals) lengths.push_back(binder.duration(interval));
  const Zone zone = time->type.id == TypeId::timestamp_ltz ? catalog.zone : nullptr;
  op::Windows assigned{time_column(time, *input.relation, windows.time.at, windows.function),
                       in_zone(window_for(windows, lengths, at), zone, at),
                       {},
                       zone};
  Exprs keys;
  for (const Term& key : windows.partition) {
    if (!keys[cell_for(binder.key(key), keys)]->is_column())
      key.at.refuse("a session's key that is not a column", "compute it in a view");
  }
  for (const Expr& key : keys) assigned.partition.push_back(key->column);
  input.relation = make_windows(at, input.relation, assigned);
  for (const PlanColumn& column : std::span(input.relation->columns).last(3)) {
    // The new windows hide those of a table that has windows already.
    for (Scope::Column& earlier : input.scope.columns) {
      if (earlier.name == column.name) earlier = {"", "", earlier.type, true};
    }
    input.scope.columns.push_back({"", column.name, column.type});
  }
  return input;
}

Bound QueryBinder::bind_windows(Position at, const from::Windows& windows) {
  return add_windows_to(bind_table(*windows.table, windows.time.path.front().text), at, windows, catalog_);
}

Bound QueryBinder::bind_unnest(Position at, Bound left, const from::Join& join) {
  const auto& [term, has_ordinality] = std::get<from::Unnest>(join.right->form);
  const Expr collection = TermBinder(catalog_, left.scope).bind(term);
  if (collection->type.id != TypeId::array && collection->type.id != TypeId::map)
    term.at.fail(fmt::format("UNNEST takes an ARRAY or a MAP, and this is a {}", to_string(collection->type)));
  const bool is_on_true =
      !join.condition || (join.condition->kind == Term::Kind::literal && join.condition->type.id == TypeId::boolean &&
                          join.condition->value.boolean);
  if (!join.using_columns.empty() || (join.type != JoinType::inner && (join.type != JoinType::left || !is_on_true)))
    at.refuse("this join with UNNEST", "use CROSS JOIN, or LEFT JOIN with ON TRUE");
  const std::size_t width = left.scope.columns.size();
  left.relation = make_unnest(at, left.relation, {collection, join.type == JoinType::left});
  for (const PlanColumn& column : std::span(left.relation->columns).subspan(width))
    left.scope.columns.push_back({.name = column.name, .type = column.type, .unnest = left.relation});
  if (!has_ordinality) left.scope.columns.back() = {"", "", TypeId::int32, true};
  const std::span<Scope::Column> added =
      std::span(left.scope.columns).subspan(width, left.scope.columns.size() - width - (has_ordinality ? 0 : 1));
  rename_columns(added, *join.right);
  if (added.size() == 1 && join.right->alias && join.right->column_aliases.empty())
    added.front().name = join.right->alias->text;
  // An alias for an element's only field may as well stand for the whole element.
  const std::size_t fields = added.size() - (has_ordinality ? 1 : 0);
  if (fields == 1 && join.right->alias) catalog_.note_whole_uses(whole_uses_of_elements(*left.relation));
  if (!is_on_true)
    left.relation = make_filter(left.relation, TermBinder(catalog_, left.scope).condition(*join.condition));
  return left;
}

Bound QueryBinder::bind_join(Position at, const from::Join& join) {
  if (join.left->as_of) join.left->as_of->at.fail("FOR SYSTEM_TIME AS OF belongs to the right side of a join");
  Bound left = bind_table(*join.left);
  if (std::holds_alternative<from::Unnest>(join.right->form)) return bind_unnest(at, std::move(left), join);
  TableTerm right_table = *join.right;
  const std::optional<Term> as_of = std::exchange(right_table.as_of, std::nullopt);
  const Bound right = bind_table(right_table);
  if (!join.using_columns.empty()) {
    if (as_of) at.refuse("USING in a temporal join", "use ON");
    return join_using(at, left, right, join, catalog_.zone);
  }
  const Scope scope = joined_scope(left.scope, right.scope);
  op::Join operation{join.type, join.condition ? TermBinder(catalog_, scope).condition(*join.condition) : nullptr};
  if (as_of)
    operation.as_of =
        time_column(TermBinder(catalog_, left.scope).bind(*as_of), *left.relation, as_of->at, "FOR SYSTEM_TIME AS OF");
  return {at.blame([&] { return make_join(at, left.relation, right.relation, operation); }), scope};
}

Bound QueryBinder::bind_table(const TableTerm& table, const std::string& time_name) {
  if (table.as_of) table.as_of->at.fail("FOR SYSTEM_TIME AS OF belongs to the right side of a join");
  const auto named = [](const RelationPointer& relation, const std::string& name) {
    return Bound{relation, Scope::of(*relation, name)};
  };
  Bound bound;
  if (const auto* name = std::get_if<from::Named>(&table.form)) {
    std::vector<std::string> known;
    for (const auto& [each, relation] : named_) {
      if (known.emplace_back(each) == name->name.text) bound = named(relation, each);
    }
    if (!bound.relation) bound = named(catalog_.find(name->name, known), name->name.text);
  } else if (const auto* file = std::get_if<from::Path>(&table.form)) {
    bound = named(catalog_.find_file(file->path, time_name), std::filesystem::path(file->path.text).stem());
    for (Scope::Column& column : bound.scope.columns) column.file = file->path.text;
  } else if (const auto* subquery = std::get_if<from::Subquery>(&table.form)) {
    bound = named(relation(*subquery->query), "");
  } else if (const auto* windows = std::get_if<from::Windows>(&table.form)) {
    bound = bind_windows(table.at, *windows);
  } else if (const auto* join = std::get_if<from::Join>(&table.form)) {
    bound = bind_join(table.at, *join);
  } else if (const auto* match = std::get_if<from::Match>(&table.form)) {
    bound = bind_match(table.at, *match, bind_table(*match->table), catalog_);
  } else {
    table.at.refuse("UNNEST without a table before it");
  }
  rename_columns(bound.scope.columns, table);
  return bound;
}

}  // namespace millrace::detail::sql
