#include <millrace/sql/binder/select_list.hpp>

#include <algorithm>

#include <fmt/format.h>

namespace millrace::detail::sql {
namespace {

// Adds the outermost terms for which the test is true.
void collect_terms(const Term& term, const std::function<bool(const Term&)>& test, std::vector<const Term*>& found) {
  if (test(term)) return found.push_back(&term);
  for (const Term& argument : term.arguments) collect_terms(argument, test, found);
  if (!term.over) return;
  for (const Term& key : term.over->partition) collect_terms(key, test, found);
  for (const SortTerm& sort : term.over->order) collect_terms(sort.term, test, found);
}

bool is_group_window(const Term& term) {
  return term.is_call("TUMBLE") || term.is_call("HOP") || term.is_call("SESSION");
}

// Returns which of a window's three columns a function such as TUMBLE_START stands for.
std::optional<std::size_t> window_column_for(const Term& term, const std::string& window) {
  for (std::size_t index = 0; const char* suffix : {"_START", "_END", "_ROWTIME"}) {
    if (!window.empty() && term.is_call(window + suffix)) return index;
    ++index;
  }
  return std::nullopt;
}

// Returns the item whose alias or position a term is, or else null. The name of a column is never an alias.
const Term* item_named_by(const Term& term, const Select& select, const Scope& scope) {
  if (term.kind == Term::Kind::literal && term.type.is_integer()) {
    if (term.value.integer < 1 || term.value.integer > std::ssize(select.items))
      term.at.fail("the SELECT has no item at this position");
    return &select.items[term.value.integer - 1].term;
  }
  if (term.kind != Term::Kind::name || term.path.size() > 1 ||
      std::ranges::count(scope.columns, term.path.front().text, &Scope::Column::name) > 0)
    return nullptr;
  const auto has_alias = [&](const SelectItem& item) {
    return item.alias && item.alias->text == term.path.front().text;
  };
  const auto item = std::ranges::find_if(select.items, has_alias);
  return item != select.items.end() ? &item->term : nullptr;
}

}  // namespace

SelectList::SelectList(const Catalog& catalog, const Select& select, Bound input, const std::vector<const Term*>& terms)
    : catalog_(catalog),
      select_(select),
      input_(std::move(input)),
      relation_(input_.relation),
      binder_(catalog, input_.scope, [this](const Term& term) { return replace(term); }) {
  std::vector<const Term*> aggregates;
  std::vector<const Term*> framed;
  for (const Term* term : terms) {
    collect_terms(*term, is_aggregate, aggregates);
    collect_terms(*term, [](const Term& each) { return each.over != nullptr; }, framed);
  }
  if (select.having) collect_terms(*select.having, is_aggregate, aggregates);
  if (!aggregates.empty() || !select.group_by.empty() || select.having) add_aggregate(aggregates);
  if (select.having) relation_ = make_filter(relation_, condition_with_aliases(*select.having));
  add_over(framed);
  if (select.qualify) relation_ = make_filter(relation_, condition_with_aliases(*select.qualify));
}

Expr SelectList::condition_with_aliases(const Term& condition) const {
  const TermBinder binder(catalog_, input_.scope, [this](const Term& term) {
    const Term* item = term.kind == Term::Kind::name ? item_named_by(term, select_, input_.scope) : nullptr;
    return item != nullptr ? binder_.bind(*item) : replace(term);
  });
  return binder.condition(condition);
}

void SelectList::add_keys(op::Aggregate& aggregate) {
  const Term* window = nullptr;
  from::Windows windows;
  for (const Term& given : select_.group_by) {
    const Term* item = item_named_by(given, select_, input_.scope);
    const Term& term = item != nullptr ? *item : given;
    if (!is_group_window(term)) {
      cell_for(TermBinder(catalog_, input_.scope).key(term), aggregate.keys);
      windows.partition.push_back(term);
    } else if (std::exchange(window, &term) != nullptr) {
      term.at.fail("GROUP BY may have one window");
    }
  }
  if (window == nullptr) return;
  if (window->arguments.size() != (window->is_call("HOP") ? 3 : 2))
    window->at.fail(fmt::format("{} takes a time column and {}", window->function,
                                window->is_call("HOP") ? "two intervals" : "an interval"));
  group_window_ = windows.function = window->function;
  windows.time = window->arguments.front();
  windows.intervals.assign(window->arguments.begin() + 1, window->arguments.end());
  if (group_window_ != "SESSION") windows.partition.clear();
  relation_ = add_windows_to(input_, window->at, windows, catalog_).relation;
  first_window_key_ = aggregate.keys.size();
  const Exprs columns = relation_->column_values();
  aggregate.keys.insert(aggregate.keys.end(), columns.end() - 3, columns.end());
}

void SelectList::add_aggregate(const std::vector<const Term*>& terms) {
  op::Aggregate aggregate;
  add_keys(aggregate);
  // A window's time follows from its end, so it need not be listed as a key.
  if (window_end_among(aggregate.keys, *relation_)) {
    for (const Expr& column : relation_->column_values()) {
      if (role_of(column, *relation_) == TimeRole::window_time) cell_for(column, aggregate.keys);
    }
  }
  for (const Term* term : terms) {
    const AggregateCall call = TermBinder(catalog_, input_.scope).aggregate(*term, relation_->is_updated);
    const std::size_t index =
        std::ranges::find(aggregate.calls, call.text(), &AggregateCall::text) - aggregate.calls.begin();
    if (index == aggregate.calls.size()) aggregate.calls.push_back(call);
    results_[term] = column_at(aggregate.keys.size() + index, call.function->type);
  }
  keys_ = aggregate.keys;
  relation_ = make_aggregate(select_.at, relation_, aggregate);
}

const OverClause& SelectList::clause_of(const Term& term) const {
  if (!term.over->name) return *term.over;
  std::vector<std::string> known;
  for (const auto& [name, clause] : select_.windows) {
    if (name.text == term.over->name->text && !clause.name) return clause;
    known.push_back(name.text);
  }
  term.over->name->at.fail("the WINDOW clause has no window of this name" + suggest(term.over->name->text, known));
}

void SelectList::add_row_number(const Term& term, const OverClause& clause) {
  if (!term.arguments.empty() || term.filter || clause.preceding)
    term.at.fail("ROW_NUMBER takes no argument, FILTER or frame");
  op::Rank rank;
  for (const Term& key : clause.partition) cell_for(binder_.key(key), rank.partition);
  for (const SortTerm& sort : clause.order) rank.order.push_back(binder_.ordering(sort));
  results_[&term] = column_at(relation_->columns.size(), TypeId::int64);
  relation_ = make_rank(term.at, relation_, rank);
}

op::Over SelectList::frame_for(const Term& term, const OverClause& clause) const {
  if (clause.order.size() != 1 || clause.order.front().is_descending)
    term.at.fail("OVER needs an ORDER BY of the event time alone, in ascending order");
  const Term& time = clause.order.front().term;
  op::Over over{.time = time_column(binder_.bind(time), *relation_, time.at, "OVER"), .frame = whole_history()};
  for (const Term& key : clause.partition) cell_for(binder_.key(key), over.partition);
  const Term* distance = clause.preceding ? &*clause.preceding : nullptr;
  if (term.is_call("LAG")) {
    if (distance != nullptr || term.filter || term.is_distinct) term.at.fail("LAG takes no frame, FILTER or DISTINCT");
    if (term.arguments.size() < 2) return over.frame = last_records(2), over;
    distance = &term.arguments[1];
  } else if (!clause.counts_rows) {
    const Duration range = distance != nullptr ? binder_.duration(*distance) : Duration();
    if (range < Duration()) distance->at.fail("a frame cannot start after its row");
    if (distance != nullptr) over.frame = preceding(range);
    return over;
  }
  over.frame = {};
  if (distance == nullptr) return over;
  const Expr rows = binder_.bind(*distance);
  if (!rows->is_constant() || rows->value.is_null || rows->type.id != TypeId::int32 || rows->value.integer < 0)
    distance->at.fail("expected a constant number of rows");
  over.frame = last_records(rows->value.integer + 1);
  return over;
}

// The calls that have the same keys and frame share an operator.
void SelectList::add_over(const std::vector<const Term*>& terms) {
  std::vector<std::pair<op::Over, std::vector<const Term*>>> frames;
  for (const Term* term : terms) {
    if (term->is_call("ROW_NUMBER") || std::ranges::count(aggregate_names(), term->function) == 0) continue;
    const op::Over over = frame_for(*term, clause_of(*term));
    auto frame = std::ranges::find_if(frames, [&](const auto& other) {
      return other.first.time == over.time && list_texts(other.first.partition) == list_texts(over.partition) &&
             describe(other.first.frame) == describe(over.frame);
    });
    if (frame == frames.end()) frame = frames.insert(frame, {over, {}});
    frame->first.calls.push_back(binder_.aggregate(*term, false));
    frame->second.push_back(term);
  }
  for (const auto& [over, framed] : frames) {
    if (!relation_->columns[over.time].is_time())
      framed.front()->at.fail("all the frames of a SELECT must go by one column");
    for (std::size_t index = 0; index < framed.size(); ++index)
      results_[framed[index]] = column_at(relation_->columns.size() + index, over.calls[index].function->type);
    relation_ = make_over(framed.front()->at, relation_, over);
  }
  for (const Term* term : terms) {
    if (term->is_call("ROW_NUMBER")) add_row_number(*term, clause_of(*term));
  }
}

// Returns the aggregate's column for an expression over its input, or null if that is not a key.
Expr SelectList::as_key(const Expr& value) const {
  const auto key = std::ranges::find(*keys_, value->text, &Expression::text);
  return key != keys_->end() ? column_at(key - keys_->begin(), (*key)->type) : nullptr;
}

Expr SelectList::replace(const Term& term) const {
  if (const auto result = results_.find(&term); result != results_.end()) return result->second;
  if (!keys_) return nullptr;
  if (const auto index = window_column_for(term, group_window_)) return as_key((*keys_)[first_window_key_ + *index]);
  const auto is_result = [&](const Term& part) {
    const bool is_alias = part.kind == Term::Kind::name && item_named_by(part, select_, input_.scope) != nullptr;
    return results_.contains(&part) || window_column_for(part, group_window_) || (is_alias && &part != &term);
  };
  if (any_term(term, is_result)) return nullptr;
  Expr value = TermBinder(catalog_, input_.scope).bind(term);
  if (value->is_constant()) return value;
  if (Expr key = as_key(value); key || term.kind != Term::Kind::name) return key;
  // The name may go on to a field of a key.
  if (const auto [column, taken] = input_.scope.resolve(term.path); taken < term.path.size()) {
    Exprs columns = input_.relation->column_values();
    columns[column] = as_key(columns[column]);
    if (columns[column]) return substitute(value, columns);
  }
  term.at.fail(
      fmt::format("'{}' must be in GROUP BY, or within an aggregate function such as MAX", term.path.back().text));
}

std::vector<std::pair<Expr, std::string>> SelectList::expand(const Term& star) const {
  std::vector<std::pair<Expr, std::string>> columns;
  for (std::size_t index = 0; index < input_.scope.columns.size(); ++index) {
    const Scope::Column& column = input_.scope.columns[index];
    if (!column.is_selected_by(star)) continue;
    const Expr value = keys_ ? as_key(column_at(index, column.type)) : column_at(index, column.type);
    if (!value) star.at.fail(fmt::format("'*' includes '{}', which is not in GROUP BY", column.name));
    columns.emplace_back(value, column.name);
  }
  if (!columns.empty()) return columns;
  if (star.path.empty()) star.at.fail("the table has no columns");
  const Term row{.kind = Term::Kind::name, .at = star.at, .path = star.path};
  const Expr value = binder_.bind(row);
  if (value->type.id != TypeId::row) star.at.fail("only a table or a ROW can come before '.*'");
  for (const std::string& field : value->type.names)
    columns.emplace_back(call_built_in(".", {value, text_constant(field)}), field);
  return columns;
}

}  // namespace millrace::detail::sql
