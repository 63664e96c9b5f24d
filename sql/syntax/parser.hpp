#pragma once

#include <millrace/sql/syntax/syntax.hpp>
#include <millrace/sql/syntax/tokens.hpp>

/// A recursive-descent parser for Flink's dialect. All functions throw `SetupError`.
namespace millrace::detail::sql {

/// The statements point into the script.
[[nodiscard]] std::vector<Statement> parse_script(const Script& script);

// The parts of the parser.

[[nodiscard]] std::shared_ptr<const Query> parse_query(Tokens& tokens);
/// Whether a query comes next, perhaps after opening parentheses.
[[nodiscard]] bool is_at_query(const Tokens& tokens);
[[nodiscard]] TablePointer parse_from(Tokens& tokens);
[[nodiscard]] SelectItem parse_select_item(Tokens& tokens);

[[nodiscard]] Term parse_term(Tokens& tokens);
/// Parses a term that has no comparison or logic outside parentheses.
[[nodiscard]] Term parse_sum(Tokens& tokens);
[[nodiscard]] std::vector<Term> parse_terms(Tokens& tokens);
[[nodiscard]] std::vector<SortTerm> parse_sort_terms(Tokens& tokens);
/// Parses a call, from the function's name on.
[[nodiscard]] Term parse_call(Tokens& tokens);
[[nodiscard]] OverClause parse_over_clause(Tokens& tokens);
[[nodiscard]] std::optional<Term> parse_literal(Tokens& tokens);

struct ParsedType {
  DataType type;
  /// The length of a CHAR or a VARCHAR, if it was given.
  std::optional<int> length;
  bool is_padded = false;
  bool is_required = false;
};
[[nodiscard]] ParsedType parse_type(Tokens& tokens);

[[nodiscard]] Term literal_term(Position at, DataType type, Value value);
[[nodiscard]] Term call_term(Position at, std::string function, std::vector<Term> arguments);
/// Does the same without copying the arguments.
template <std::same_as<Term>... Terms>
[[nodiscard]] Term call_term(Position at, std::string function, Terms... arguments) {
  std::vector<Term> all;
  (all.push_back(std::move(arguments)), ...);
  return call_term(at, std::move(function), std::move(all));
}

}  // namespace millrace::detail::sql
