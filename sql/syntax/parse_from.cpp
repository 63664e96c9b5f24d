// The FROM clause.
#include <algorithm>

#include <fmt/format.h>

#include <millrace/sql/syntax/parser.hpp>

namespace millrace::detail::sql {
namespace {

constexpr int most_joins = 32;

TablePointer shared(TableTerm table) { return std::make_shared<TableTerm>(std::move(table)); }

bool is_at_windows(const Tokens& tokens) {
  return tokens.is_at("TUMBLE (") || tokens.is_at("HOP (") || tokens.is_at("CUMULATE (") || tokens.is_at("SESSION (");
}

// Parses a table's name, a path, or a query in parentheses.
TableTerm parse_plain_table(Tokens& tokens) {
  const Position at = tokens.position();
  if (tokens.peek().kind == Token::Kind::string) return {at, from::Path{tokens.string("a path")}};
  if (!tokens.accept("(")) {
    TableTerm table{at, from::Named{tokens.name("a table's name, or a file's path in quotes")}};
    if (tokens.is_at(".")) at.refuse("a catalog or a database before a table's name", "a file's path needs 'quotes'");
    if (tokens.is_at("(")) at.refuse("a table function other than TUMBLE, HOP, CUMULATE, SESSION and UNNEST");
    return table;
  }
  TableTerm table{at, from::Subquery{parse_query(tokens)}};
  tokens.expect(")");
  return table;
}

// An argument may have its name before it, but the order is fixed.
void skip_argument_name(Tokens& tokens, std::string_view name) {
  if (tokens.peek(1).keyword != "=>") return;
  if (upper_case(tokens.peek().text) != name) tokens.unexpected(fmt::format("the argument {}", name));
  tokens.take();
  tokens.take();
}

from::Windows parse_windows(Tokens& tokens) {
  from::Windows windows{.function = tokens.take().keyword};
  tokens.expect("(");
  skip_argument_name(tokens, "DATA");
  if (!tokens.is_at("(")) tokens.expect("TABLE");
  if (tokens.is_at("(") && !is_at_query(tokens)) {
    tokens.take();
    windows.table = shared(parse_plain_table(tokens));
    tokens.expect(")");
  } else {
    windows.table = shared(parse_plain_table(tokens));
  }
  if (windows.function == "SESSION" && tokens.accept("PARTITION BY")) {
    Term keys = parse_term(tokens);
    keys.is_call("ROW") ? void(windows.partition = std::move(keys.arguments))
                        : windows.partition.push_back(std::move(keys));
  }
  tokens.expect(",");
  skip_argument_name(tokens, "TIMECOL");
  tokens.expect("DESCRIPTOR (");
  windows.time = {.kind = Term::Kind::name, .at = tokens.position(), .path = {tokens.name("a column's name")}};
  tokens.expect(")");
  std::vector<std::string_view> names{windows.function == "SESSION" ? "GAP" : "SIZE"};
  if (windows.function == "HOP" || windows.function == "CUMULATE")
    names.insert(names.begin(), windows.function == "HOP" ? "SLIDE" : "STEP");
  if (windows.function != "SESSION") names.emplace_back("OFFSET");
  for (const std::string_view name : names) {
    if (name == "OFFSET" && !tokens.is_at(",")) break;
    if (!tokens.accept(",")) tokens.unexpected(fmt::format("',' and the {} of the windows", name));
    skip_argument_name(tokens, name);
    windows.intervals.push_back(parse_term(tokens));
  }
  tokens.expect(")");
  return windows;
}

void parse_quantifier(Tokens& tokens, from::PatternVariable& variable) {
  if (tokens.is_at("*") || tokens.is_at("+") || tokens.is_at("?")) {
    const std::string& sign = tokens.take().keyword;
    variable.least = sign == "+" ? 1 : 0;
    if (sign != "?") variable.most.reset();
  } else if (tokens.accept("{")) {
    variable.most = variable.least = tokens.is_at(",") ? 0 : tokens.count();
    if (tokens.accept(",")) variable.most = tokens.is_at("}") ? std::nullopt : std::optional(tokens.count());
    tokens.expect("}");
  } else {
    return;
  }
  variable.is_reluctant = tokens.accept("?");
}

void parse_pattern(Tokens& tokens, from::Match& match) {
  tokens.expect("PATTERN (");
  do {
    if (tokens.is_at("(") || tokens.is_at("|") || tokens.is_at("^") || tokens.is_at("PERMUTE (") || tokens.is_at("{"))
      tokens.position().refuse("a pattern with groups, alternatives, anchors or permutations");
    parse_quantifier(tokens, match.pattern.emplace_back(from::PatternVariable{tokens.name("a variable's name")}));
  } while (!tokens.accept(")"));
  if (tokens.accept("WITHIN")) match.within = parse_sum(tokens);
  tokens.refuse_any({"SUBSET"});
}

from::Match parse_match(Tokens& tokens, TablePointer table) {
  using Skip = from::Match::Skip;
  from::Match match{.table = std::move(table)};
  tokens.expect("(");
  if (tokens.accept("PARTITION BY")) match.partition = parse_terms(tokens);
  tokens.expect("ORDER BY");
  match.order = parse_sort_terms(tokens);
  for (bool more = tokens.accept("MEASURES"); more; more = tokens.accept(",")) {
    Term term = parse_term(tokens);
    tokens.expect("AS");
    match.measures.push_back({std::move(term), tokens.name()});
  }
  tokens.refuse_any({"ALL ROWS PER MATCH"});
  tokens.accept("ONE ROW PER MATCH");
  if (tokens.accept("AFTER MATCH SKIP") && !tokens.accept("TO NEXT ROW")) {
    match.skip = Skip::past_last_row;
    if (!tokens.accept("PAST LAST ROW")) {
      tokens.expect("TO");
      match.skip = !tokens.accept("LAST") && tokens.accept("FIRST") ? Skip::to_first : Skip::to_last;
      match.skip_to = tokens.name("a variable's name");
    }
  }
  parse_pattern(tokens, match);
  tokens.expect("DEFINE");
  do {
    Name variable = tokens.name("a variable's name");
    tokens.expect("AS");
    match.definitions.push_back({parse_term(tokens), std::move(variable)});
  } while (tokens.accept(","));
  tokens.expect(")");
  return match;
}

void parse_alias(Tokens& tokens, TableTerm& table) {
  if (!tokens.accept("AS") && !tokens.is_at_name()) return;
  table.alias = tokens.name();
  if (tokens.is_at("(")) table.column_aliases = tokens.names();
}

TablePointer parse_table(Tokens& tokens) {
  const Tokens::Nesting nesting(tokens);
  tokens.refuse_any({"LATERAL", "VALUES", "( VALUES"});
  TableTerm table{tokens.position()};
  if (tokens.accept("TABLE (")) {
    if (!is_at_windows(tokens))
      tokens.position().refuse("a table function other than TUMBLE, HOP, CUMULATE and SESSION");
    table.form = parse_windows(tokens);
    tokens.expect(")");
  } else if (is_at_windows(tokens)) {
    table.form = parse_windows(tokens);
  } else if (tokens.accept("UNNEST (")) {
    Term collection = parse_term(tokens);
    tokens.expect(")");
    table.form = from::Unnest{std::move(collection), tokens.accept("WITH ORDINALITY")};
  } else if (!is_at_query(tokens) && tokens.accept("(")) {
    TablePointer joined = parse_from(tokens);
    tokens.expect(")");
    return joined;
  } else {
    table = parse_plain_table(tokens);
  }
  if (tokens.accept("FOR SYSTEM_TIME AS OF")) table.as_of = parse_sum(tokens);
  parse_alias(tokens, table);
  const Position at = tokens.position();
  if (!tokens.accept("MATCH_RECOGNIZE")) return shared(std::move(table));
  TableTerm matches{at, parse_match(tokens, shared(std::move(table)))};
  parse_alias(tokens, matches);
  return shared(std::move(matches));
}

// Returns nothing if no JOIN comes next.
std::optional<JoinType> parse_join_type(Tokens& tokens) {
  tokens.refuse_any({"NATURAL"}, "use JOIN with USING or ON");
  if (tokens.accept("JOIN") || tokens.accept("INNER JOIN")) return JoinType::inner;
  for (const auto& [keyword, type] :
       {std::pair("LEFT", JoinType::left), {"RIGHT", JoinType::right}, {"FULL", JoinType::full}}) {
    if (!tokens.accept(keyword)) continue;
    tokens.accept("OUTER");
    tokens.expect("JOIN");
    return type;
  }
  return std::nullopt;
}

}  // namespace

TablePointer parse_from(Tokens& tokens) {
  TablePointer table = parse_table(tokens);
  for (int joins = 0;; ++joins) {
    const Position at = tokens.position();
    const bool is_cross = tokens.accept(",") || tokens.accept("CROSS JOIN");
    const std::optional<JoinType> type = is_cross ? JoinType::inner : parse_join_type(tokens);
    if (!type) return table;
    if (joins == most_joins) at.fail(fmt::format("one FROM may have {} joins", most_joins));
    from::Join join{*type, table, parse_table(tokens)};
    if (!is_cross && tokens.accept("USING")) {
      join.using_columns = tokens.names();
    } else if (!is_cross) {
      tokens.expect("ON");
      join.condition = parse_term(tokens);
    }
    table = shared({at, std::move(join)});
  }
}

}  // namespace millrace::detail::sql
