// Queries, without their FROM clauses.
#include <millrace/sql/syntax/parser.hpp>

namespace millrace::detail::sql {
namespace {

Select select_all_from(TableTerm table) {
  const Position at = table.at;
  return {.at = at,
          .items = {{Term{.kind = Term::Kind::star, .at = at}}},
          .from = std::make_shared<TableTerm>(std::move(table))};
}

void parse_grouping(Tokens& tokens, Select& select) {
  for (bool more = tokens.accept("GROUP BY"); more; more = tokens.accept(",")) {
    tokens.refuse_any({"GROUPING SETS", "ROLLUP", "CUBE"}, "join several groupings with UNION ALL");
    select.group_by.push_back(parse_term(tokens));
  }
  if (tokens.accept("HAVING")) select.having = parse_term(tokens);
  for (bool more = tokens.accept("WINDOW"); more; more = tokens.accept(",")) {
    Name name = tokens.name();
    tokens.expect("AS");
    select.windows.emplace_back(std::move(name), parse_over_clause(tokens));
  }
  if (tokens.accept("QUALIFY")) select.qualify = parse_term(tokens);
}

Select parse_select(Tokens& tokens) {
  Select select{.at = tokens.position()};
  tokens.refuse_any({"VALUES"});
  if (tokens.accept("TABLE")) return select_all_from({select.at, from::Named{tokens.name()}});
  if (tokens.accept("(")) {
    select = select_all_from({select.at, from::Subquery{parse_query(tokens)}});
    tokens.expect(")");
    return select;
  }
  tokens.expect("SELECT");
  select.is_distinct = !tokens.accept("ALL") && tokens.accept("DISTINCT");
  do {
    if (tokens.is_at("FROM") && !select.items.empty()) tokens.position().fail("remove the comma before FROM");
    select.items.push_back(parse_select_item(tokens));
  } while (tokens.accept(","));
  if (tokens.peek().kind == Token::Kind::end || tokens.is_at(";") || tokens.is_at(")") || tokens.is_at("UNION"))
    select.at.refuse("a SELECT without FROM");
  if (!tokens.accept("FROM")) tokens.unexpected("',' or FROM");
  select.from = parse_from(tokens);
  if (tokens.accept("WHERE")) select.where = parse_term(tokens);
  parse_grouping(tokens, select);
  return select;
}

void parse_limit(Tokens& tokens, Query& query) {
  if (tokens.accept("LIMIT")) {
    query.limit = tokens.count();
  } else if (tokens.accept("FETCH FIRST") || tokens.accept("FETCH NEXT")) {
    query.limit = tokens.count();
    if (!tokens.accept("ROW ONLY")) tokens.expect("ROWS ONLY");
  }
  tokens.refuse_any({"OFFSET"}, "filter by ROW_NUMBER");
}

}  // namespace

bool is_at_query(const Tokens& tokens) {
  std::size_t ahead = 0;
  while (ahead <= deepest_nesting && tokens.peek(ahead).keyword == "(") ++ahead;
  return tokens.peek(ahead).keyword == "SELECT" || tokens.peek(ahead).keyword == "WITH";
}

SelectItem parse_select_item(Tokens& tokens) {
  const Position at = tokens.position();
  if (tokens.accept("*")) return {{.kind = Term::Kind::star, .at = at}};
  SelectItem item{parse_term(tokens)};
  if (tokens.accept("AS") || tokens.is_at_name()) item.alias = tokens.name();
  return item;
}

std::shared_ptr<const Query> parse_query(Tokens& tokens) {
  const Tokens::Nesting nesting(tokens);
  Query query{.at = tokens.position()};
  tokens.refuse_any({"WITH RECURSIVE"});
  for (bool more = tokens.accept("WITH"); more; more = tokens.accept(",")) {
    NamedQuery& named = query.with.emplace_back(NamedQuery{tokens.name()});
    if (tokens.is_at("(")) named.columns = tokens.names();
    tokens.expect("AS (");
    named.query = parse_query(tokens);
    tokens.expect(")");
  }
  query.selects.push_back(parse_select(tokens));
  while (tokens.accept("UNION")) {
    const bool drops_duplicates = tokens.accept("DISTINCT") || !tokens.accept("ALL");
    query.selects.push_back(parse_select(tokens));
    if (drops_duplicates) query.distinct_selects = query.selects.size();
  }
  tokens.refuse_any({"INTERSECT", "EXCEPT"}, "use a join");
  if (tokens.accept("ORDER BY")) query.order = parse_sort_terms(tokens);
  parse_limit(tokens, query);
  return std::make_shared<Query>(std::move(query));
}

}  // namespace millrace::detail::sql
