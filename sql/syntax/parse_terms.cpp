// The operators of expressions, from those that bind most weakly.
#include <algorithm>

#include <fmt/format.h>

#include <millrace/sql/syntax/parser.hpp>

namespace millrace::detail::sql {
namespace {

// A chain such as 1 + 2 + 3 is parsed in a loop, but its tree is as high as the chain is long.
constexpr int highest_term = 2 * deepest_nesting;

Term negated_if(bool negates, Term term) {
  const Position at = term.at;
  return negates ? call_term(at, "NOT", std::move(term)) : std::move(term);
}

Term parse_subquery(Tokens& tokens, Term term) {
  term.kind = Term::Kind::subquery;
  term.query = parse_query(tokens);
  tokens.expect(")");
  return term;
}

// CASE x WHEN y is CASE WHEN x = y. Its subject is kept as the first argument, so that it is not copied.
Term parse_case(Tokens& tokens, Position at) {
  std::vector<Term> arguments;
  const bool has_subject = !tokens.is_at("WHEN");
  if (has_subject) arguments.push_back(parse_term(tokens));
  do {
    tokens.expect("WHEN");
    const Position test = tokens.position();
    arguments.push_back(has_subject ? call_term(test, "WHEN", parse_terms(tokens)) : parse_term(tokens));
    tokens.expect("THEN");
    arguments.push_back(parse_term(tokens));
  } while (tokens.is_at("WHEN"));
  if (tokens.accept("ELSE")) arguments.push_back(parse_term(tokens));
  tokens.expect("END");
  return call_term(at, has_subject ? "CASE OF" : "CASE", std::move(arguments));
}

Term parse_name_term(Tokens& tokens) {
  Term term{.kind = Term::Kind::name, .at = tokens.position(), .path = {tokens.name("an expression or a name")}};
  while (term.kind == Term::Kind::name && tokens.accept(".")) {
    tokens.accept("*") ? void(term.kind = Term::Kind::star) : term.path.push_back(tokens.name());
  }
  return term;
}

Term parse_primary(Tokens& tokens) {
  const Position at = tokens.position();
  if (std::optional<Term> literal = parse_literal(tokens)) return std::move(*literal);
  if (tokens.accept("CASE")) return parse_case(tokens, at);
  if (tokens.accept("EXISTS (")) return parse_subquery(tokens, {.at = at, .function = "EXISTS"});
  if (tokens.is_at("ARRAY [") || tokens.is_at("MAP [")) {
    const std::string function = tokens.take().keyword;
    tokens.take();
    Term term = call_term(at, function, parse_terms(tokens));
    tokens.expect("]");
    return term;
  }
  if (tokens.accept("(")) {
    if (tokens.is_at("SELECT") || tokens.is_at("WITH")) return parse_subquery(tokens, {.at = at});
    std::vector<Term> terms = parse_terms(tokens);
    tokens.expect(")");
    return terms.size() == 1 ? std::move(terms.front()) : call_term(at, "ROW", std::move(terms));
  }
  for (const char* function : {"CURRENT_TIMESTAMP", "CURRENT_DATE", "CURRENT_TIME", "LOCALTIMESTAMP", "LOCALTIME"}) {
    if (tokens.accept(function)) return call_term(at, function);
  }
  const bool may_be_function = tokens.is_at_name() || tokens.is_at("LEFT") || tokens.is_at("RIGHT");
  return may_be_function && tokens.peek(1).keyword == "(" ? parse_call(tokens) : parse_name_term(tokens);
}

Term parse_unary(Tokens& tokens) {
  const Tokens::Nesting nesting(tokens);
  const Position start = tokens.position();
  if (tokens.accept("+")) return parse_unary(tokens);
  if (tokens.peek(1).kind != Token::Kind::number && tokens.accept("-"))
    return call_term(start, "UNARY -", parse_unary(tokens));
  Term term = parse_primary(tokens);
  for (Position at = tokens.position();; at = tokens.position()) {
    if (tokens.accept("[")) {
      term = call_term(at, "[]", std::move(term), parse_term(tokens));
      tokens.expect("]");
    } else if (tokens.accept(".")) {
      const Name field = tokens.name();
      term =
          call_term(field.at, ".", std::move(term), literal_term(field.at, TypeId::string, Value::of_text(field.text)));
    } else {
      if (tokens.is_at(": :")) at.refuse("'::'", "write CAST(value AS type)");
      return term;
    }
  }
}

Term parse_chain(Tokens& tokens, std::initializer_list<std::string_view> operators, Term (*parse_operand)(Tokens&)) {
  Term term = parse_operand(tokens);
  while (std::ranges::count(operators, tokens.peek().keyword) > 0) {
    const Token& sign = tokens.take();
    term = call_term(sign.at, sign.keyword, std::move(term), parse_operand(tokens));
  }
  return term;
}

Term parse_product(Tokens& tokens) { return parse_chain(tokens, {"*", "/", "%", "||"}, parse_unary); }

Term parse_is(Tokens& tokens, Position at, Term term) {
  const bool negates = tokens.accept("NOT");
  if (tokens.accept("DISTINCT FROM"))
    return negated_if(negates, call_term(at, "IS DISTINCT FROM", std::move(term), parse_sum(tokens)));
  if (tokens.accept("UNKNOWN")) return negated_if(negates, call_term(at, "IS NULL", std::move(term)));
  tokens.refuse_any({"JSON OBJECT", "JSON ARRAY", "JSON SCALAR"});
  for (const std::string test : {"NULL", "TRUE", "FALSE", "JSON"}) {
    if (tokens.accept(test)) return negated_if(negates, call_term(at, "IS " + test, std::move(term)));
  }
  tokens.unexpected("NULL, TRUE, FALSE, JSON or DISTINCT FROM");
}

// Parses BETWEEN, IN or LIKE, and what follows it.
Term parse_membership(Tokens& tokens, Term subject) {
  tokens.refuse_any({"SIMILAR TO", "ILIKE"}, "use LIKE or REGEXP");
  tokens.refuse_any({"BETWEEN SYMMETRIC"});
  const Token& keyword = tokens.take();
  std::vector<Term> arguments;
  arguments.push_back(std::move(subject));
  if (keyword.keyword == "IN") {
    tokens.expect("(");
    const Tokens::Nesting nesting(tokens);
    if (tokens.is_at("SELECT") || tokens.is_at("WITH"))
      return parse_subquery(tokens, call_term(keyword.at, "IN", std::move(arguments)));
    std::ranges::move(parse_terms(tokens), std::back_inserter(arguments));
    tokens.expect(")");
  } else {
    arguments.push_back(parse_sum(tokens));
    if (keyword.keyword == "BETWEEN") tokens.expect("AND");
    if (keyword.keyword == "BETWEEN" || tokens.accept("ESCAPE")) arguments.push_back(parse_sum(tokens));
  }
  return call_term(keyword.at, keyword.keyword, std::move(arguments));
}

Term parse_comparison(Tokens& tokens) {
  constexpr std::array<std::string_view, 7> comparisons{"=", "<>", "!=", "<", "<=", ">", ">="};
  constexpr std::array<std::string_view, 5> memberships{"BETWEEN", "IN", "LIKE", "SIMILAR", "ILIKE"};
  Term term = parse_sum(tokens);
  for (Position at = tokens.position();; at = tokens.position()) {
    if (std::ranges::count(comparisons, tokens.peek().keyword) > 0) {
      const std::string& sign = tokens.take().keyword;
      tokens.refuse_any({"ALL", "ANY (", "SOME ("});
      term = call_term(at, sign == "!=" ? "<>" : sign, std::move(term), parse_sum(tokens));
    } else if (tokens.accept("IS")) {
      term = parse_is(tokens, at, std::move(term));
    } else if (std::ranges::count(memberships, tokens.peek(tokens.is_at("NOT") ? 1 : 0).keyword) > 0) {
      const bool negates = tokens.accept("NOT");
      term = negated_if(negates, parse_membership(tokens, std::move(term)));
    } else {
      tokens.refuse_any({"OVERLAPS"});
      return term;
    }
  }
}

Term parse_negation(Tokens& tokens) {
  const Position at = tokens.position();
  if (!tokens.accept("NOT")) return parse_comparison(tokens);
  const Tokens::Nesting nesting(tokens);
  return call_term(at, "NOT", parse_negation(tokens));
}

Term parse_connected(Tokens& tokens, const char* connective, Term (*parse_operand)(Tokens&)) {
  std::vector<Term> terms;
  terms.push_back(parse_operand(tokens));
  const Position at = tokens.position();
  while (tokens.accept(connective)) terms.push_back(parse_operand(tokens));
  return terms.size() == 1 ? std::move(terms.front()) : call_term(at, connective, std::move(terms));
}

}  // namespace

Term call_term(Position at, std::string function, std::vector<Term> arguments) {
  Term term{.kind = Term::Kind::call, .at = at, .function = std::move(function), .arguments = std::move(arguments)};
  for (const Term& argument : term.arguments) term.height = std::max(term.height, argument.height + 1);
  if (term.height > highest_term)
    at.fail(fmt::format("a chain of operators is longer than the limit of {}", highest_term));
  return term;
}

Term parse_sum(Tokens& tokens) { return parse_chain(tokens, {"+", "-"}, parse_product); }

Term parse_term(Tokens& tokens) {
  return parse_connected(tokens, "OR", [](Tokens& rest) { return parse_connected(rest, "AND", parse_negation); });
}

std::vector<Term> parse_terms(Tokens& tokens) {
  std::vector<Term> terms;
  do {
    terms.push_back(parse_term(tokens));
  } while (tokens.accept(","));
  return terms;
}

std::vector<SortTerm> parse_sort_terms(Tokens& tokens) {
  std::vector<SortTerm> terms;
  do {
    SortTerm& sort = terms.emplace_back(SortTerm{parse_term(tokens)});
    sort.is_descending = !tokens.accept("ASC") && tokens.accept("DESC");
    // As in Flink, null is the lowest value by default.
    sort.nulls_first = tokens.accept("NULLS FIRST") || (!tokens.accept("NULLS LAST") && !sort.is_descending);
  } while (tokens.accept(","));
  return terms;
}

}  // namespace millrace::detail::sql
