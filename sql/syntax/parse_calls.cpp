// Calls of functions. Those that SQL gives keywords of their own become calls with plain arguments.
#include <algorithm>
#include <map>

#include <millrace/sql/syntax/parser.hpp>

namespace millrace::detail::sql {
namespace {

Term text_term(Position at, std::string text) {
  return literal_term(at, TypeId::string, Value::of_text(std::move(text)));
}

Term parse_unit(Tokens& tokens) {
  if (tokens.peek().kind != Token::Kind::word) tokens.unexpected("a unit such as DAY");
  const Token& unit = tokens.take();
  return text_term(unit.at, unit.keyword);
}

Term cast_term(Position at, std::string function, Term operand, const ParsedType& to) {
  Term term = call_term(at, std::move(function), std::move(operand));
  term.kind = Term::Kind::cast;
  term.type = to.type;
  if (!to.length) return term;
  if (to.type.id != TypeId::string) at.refuse("a cast to bytes of a given length");
  Term length = literal_term(at, TypeId::int32, Value::of_integer(*to.length));
  return to.is_padded ? call_term(at, "RPAD", std::move(term), std::move(length), text_term(at, " "))
                      : call_term(at, "LEFT", std::move(term), std::move(length));
}

Term parse_cast(Tokens& tokens, const Name& function) {
  Term operand = parse_term(tokens);
  tokens.expect("AS");
  return cast_term(function.at, function.text, std::move(operand), parse_type(tokens));
}

Term parse_extract(Tokens& tokens, const Name& function) {
  Term unit = parse_unit(tokens);
  tokens.expect("FROM");
  return call_term(function.at, function.text, std::move(unit), parse_term(tokens));
}

Term parse_with_unit(Tokens& tokens, const Name& function) {
  std::vector<Term> arguments{parse_unit(tokens)};
  tokens.expect(",");
  std::ranges::move(parse_terms(tokens), std::back_inserter(arguments));
  if (arguments.size() != 3) function.at.fail(function.text + " takes a unit and two more arguments");
  return call_term(function.at, function.text, std::move(arguments));
}

Term parse_rounding(Tokens& tokens, const Name& function) {
  Term operand = parse_term(tokens);
  if (!tokens.accept("TO")) return call_term(function.at, function.text, std::move(operand));
  return call_term(function.at, function.text == "FLOOR" ? "FLOOR TO" : "CEIL TO", std::move(operand),
                   parse_unit(tokens));
}

// Parses SUBSTRING(a FROM b FOR c) or POSITION(a IN b FROM c). Both may also have commas.
Term parse_with_keywords(Tokens& tokens, const Name& function) {
  std::vector<Term> arguments;
  do {
    arguments.push_back(parse_sum(tokens));
  } while (tokens.accept(",") || tokens.accept("IN") || tokens.accept("FROM") || tokens.accept("FOR"));
  return call_term(function.at, function.text, std::move(arguments));
}

Term parse_trim(Tokens& tokens, const Name& function) {
  const char* name = tokens.accept("LEADING") ? "LTRIM" : tokens.accept("TRAILING") ? "RTRIM" : "BTRIM";
  tokens.accept("BOTH");
  std::vector<Term> arguments;
  if (!tokens.is_at("FROM")) arguments.push_back(parse_term(tokens));
  if (tokens.accept("FROM")) arguments.insert(arguments.begin(), parse_term(tokens));
  return call_term(function.at, name, std::move(arguments));
}

Term parse_json_call(Tokens& tokens, const Name& function) {
  std::vector<Term> arguments;
  for (bool more = !tokens.is_at(")"); more; more = tokens.accept(",") || tokens.accept("VALUE")) {
    if (tokens.peek(1).kind == Token::Kind::string) tokens.accept("KEY");
    arguments.push_back(parse_term(tokens));
  }
  Term term = call_term(function.at, function.text, std::move(arguments));
  if (function.text == "JSON_VALUE" && tokens.accept("RETURNING"))
    term = cast_term(function.at, "TRY_CAST", std::move(term), parse_type(tokens));
  if (tokens.peek().kind == Token::Kind::word)
    tokens.position().refuse("a clause such as ON ERROR, ON EMPTY, ON NULL or WRAPPER");
  return term;
}

Term parse_plain_call(Tokens& tokens, const Name& function) {
  const bool is_distinct = !tokens.accept("ALL") && tokens.accept("DISTINCT");
  const Position first = tokens.position();
  Term term = tokens.accept("*")  ? call_term(function.at, function.text, Term{.kind = Term::Kind::star, .at = first})
              : tokens.is_at(")") ? call_term(function.at, function.text)
                                  : call_term(function.at, function.text, parse_terms(tokens));
  term.is_distinct = is_distinct;
  tokens.refuse_any({"IGNORE NULLS", "RESPECT NULLS", "ORDER BY"});
  return term;
}

}  // namespace

OverClause parse_over_clause(Tokens& tokens) {
  OverClause over;
  if (!tokens.accept("(")) return {.name = tokens.name("a window's name, or '('")};
  if (tokens.accept("PARTITION BY")) over.partition = parse_terms(tokens);
  if (tokens.accept("ORDER BY")) over.order = parse_sort_terms(tokens);
  over.counts_rows = tokens.accept("ROWS");
  if (over.counts_rows || tokens.accept("RANGE")) {
    const bool has_end = tokens.accept("BETWEEN");
    tokens.refuse_any({"CURRENT ROW"}, "a frame starts at some distance PRECEDING");
    if (!tokens.accept("UNBOUNDED")) over.preceding = parse_sum(tokens);
    tokens.expect("PRECEDING");
    if (has_end && !tokens.accept("AND CURRENT ROW"))
      tokens.position().refuse("a frame that does not end at CURRENT ROW");
  }
  tokens.expect(")");
  return over;
}

Term parse_call(Tokens& tokens) {
  static const std::map<std::string, Term (*)(Tokens&, const Name&)> special{{"CAST", parse_cast},
                                                                             {"TRY_CAST", parse_cast},
                                                                             {"EXTRACT", parse_extract},
                                                                             {"TIMESTAMPADD", parse_with_unit},
                                                                             {"TIMESTAMPDIFF", parse_with_unit},
                                                                             {"FLOOR", parse_rounding},
                                                                             {"CEIL", parse_rounding},
                                                                             {"CEILING", parse_rounding},
                                                                             {"SUBSTRING", parse_with_keywords},
                                                                             {"POSITION", parse_with_keywords},
                                                                             {"TRIM", parse_trim},
                                                                             {"JSON_VALUE", parse_json_call},
                                                                             {"JSON_QUERY", parse_json_call},
                                                                             {"JSON_EXISTS", parse_json_call},
                                                                             {"JSON_OBJECT", parse_json_call},
                                                                             {"JSON_ARRAY", parse_json_call}};
  const Token& token = tokens.take();
  const Name function{upper_case(token.text), token.at};
  if (token.kind == Token::Kind::quoted_name &&
      !std::ranges::all_of(token.text, [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }))
    token.at.fail("a function's name has only letters, digits and '_'");
  if (function.text == "OVERLAY") token.at.refuse("OVERLAY", "use SUBSTRING and ||");
  tokens.expect("(");
  const auto parse = special.find(function.text);
  Term term = (parse != special.end() ? parse->second : parse_plain_call)(tokens, function);
  tokens.expect(")");
  tokens.refuse_any({"WITHIN GROUP", "IGNORE NULLS", "RESPECT NULLS"});
  if (tokens.accept("FILTER ( WHERE")) {
    term.filter = std::make_shared<Term>(parse_term(tokens));
    tokens.expect(")");
  }
  if (tokens.accept("OVER")) term.over = std::make_shared<OverClause>(parse_over_clause(tokens));
  return term;
}

}  // namespace millrace::detail::sql
