#include <millrace/sql/expressions/expression.hpp>

#include <algorithm>
#include <cctype>

#include <boost/hash2/fnv1a.hpp>
#include <fmt/format.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/sql/expressions/evaluator.hpp>
#include <millrace/sql/types/value_text.hpp>

namespace millrace::detail::sql {
namespace {

using Form = Expression::Form;

// Some functions use an argument twice, so nesting them doubles the size of the tree.
constexpr std::size_t most_expression_nodes = 50'000;
constexpr std::size_t highest_expression = 1000;

std::string text_of_node(const Expression& node) {
  const bool is_operator = node.form == Form::conjunction || node.form == Form::disjunction ||
                           (node.arguments.size() == 2 && std::isalpha(node.name.front()) == 0);
  if (!is_operator) return fmt::format("{}({})", node.name, list_texts(node.arguments));
  std::string text;
  for (const Expr& argument : node.arguments) text += (text.empty() ? "(" : ' ' + node.name + ' ') + argument->text;
  // Text is compared in another way than numbers are, and only a constant would show which is meant.
  const bool compares_text = node.type.id == TypeId::boolean && node.arguments.front()->type.is_text() &&
                             std::ranges::none_of(node.arguments, &Expression::is_constant);
  return text + (compares_text ? " as text)" : ")");
}

}  // namespace

std::string shortened(std::string text) {
  constexpr std::size_t longest = 400;
  if (text.size() <= longest) return text;
  boost::hash2::fnv1a_64 hash;
  hash.update(text.data(), text.size());
  return fmt::format("{}... #{:016x}", as_utf8(text.substr(0, longest - 30)), hash.result());
}

Expr column_at(std::size_t index, DataType type, std::string text, bool is_confidential) {
  return std::make_shared<Expression>(Expression{.form = Form::column,
                                                 .type = std::move(type),
                                                 .column = index,
                                                 .is_confidential = is_confidential,
                                                 .text = text.empty() ? fmt::format("${}", index) : std::move(text)});
}

Expr constant(DataType type, Value value) {
  std::string text;
  append_json_value(type.is_interval() ? DataType(TypeId::int64) : type, value, ' ', text);
  // Bytes that are not UTF-8 would otherwise all look alike.
  if (type.id == TypeId::string && !is_utf8(value.text)) text = hex(value.text);
  if (type.id != TypeId::string && type.id != TypeId::int32) text += "::" + to_string(type);
  const auto made = std::make_shared<Expression>(
      Expression{.type = std::move(type), .value = std::move(value), .text = shortened(std::move(text))});
  made->address_of_value = &made->value;
  return made;
}

Expr null_of(DataType type) { return constant(std::move(type), Value()); }
Expr integer_constant(std::int64_t number, TypeId type) { return constant(type, Value::of_integer(number)); }
Expr text_constant(std::string text) { return constant(TypeId::string, Value::of_text(std::move(text))); }

Expr make_expression(Expression node) {
  node.size = node.height = 1;
  for (const Expr& argument : node.arguments) {
    node.size += argument->size;
    node.height = std::max(node.height, argument->height + 1);
    node.is_volatile |= argument->is_volatile;
    node.is_confidential |= argument->is_confidential;
  }
  if (node.height > highest_expression)
    throw TypeError(
        fmt::format("with its views, an expression is nested deeper than the limit of {}", highest_expression));
  if (node.size > most_expression_nodes)
    throw TypeError(fmt::format("an expression may have {} parts, and this has more", most_expression_nodes));
  node.text = shortened(text_of_node(node));
  Expr made = std::make_shared<Expression>(std::move(node));
  if (made->is_volatile || !std::ranges::all_of(made->arguments, &Expression::is_constant)) return made;
  try {
    // A large result, as of REPEAT, is not worth keeping in the plan.
    Evaluator evaluator;
    const Value& result = evaluator.evaluate_row(*made, nullptr);
    return result.text.size() <= 4096 ? constant(made->type, result) : made;
  } catch (const Error&) {
    return made;  // It is an error only if a row comes to need it.
  }
}

Expr make_call(std::string name, DataType type, Exprs arguments, Kernel kernel) {
  return make_expression({.form = Form::call,
                          .type = std::move(type),
                          .name = std::move(name),
                          .arguments = std::move(arguments),
                          .kernel = std::move(kernel)});
}

Expr all_of(const Exprs& conditions) {
  Exprs parts;
  for (const Expr& condition : conditions) std::ranges::move(conjuncts_of(condition), std::back_inserter(parts));
  std::erase_if(parts, [](const Expr& part) { return part->is_constant() && part->value.is_true(); });
  if (parts.size() < 2) return parts.empty() ? nullptr : parts.front();
  return make_expression({.form = Form::conjunction, .type = TypeId::boolean, .name = "AND", .arguments = parts});
}

Exprs conjuncts_of(const Expr& condition) {
  if (!condition) return {};
  if (condition->form != Form::conjunction) return {condition};
  Exprs parts;
  for (const Expr& part : condition->arguments) std::ranges::move(conjuncts_of(part), std::back_inserter(parts));
  return parts;
}

Expr substitute(const Expr& expression, const Exprs& columns) {
  if (!expression || expression->is_constant()) return expression;
  if (expression->is_column()) return columns.at(expression->column);
  Expression node = *expression;
  for (Expr& argument : node.arguments) argument = substitute(argument, columns);
  return make_expression(std::move(node));
}

void add_columns(const Expr& expression, ColumnSet& columns) {
  if (!expression) return;
  if (expression->is_column()) columns.at(expression->column) = true;
  for (const Expr& argument : expression->arguments) add_columns(argument, columns);
}

std::size_t cell_for(const Expr& expression, Exprs& cells) {
  const auto is_same = [&](const Expr& cell) {
    return cell->text == expression->text && cell->type == expression->type;
  };
  const std::size_t index = std::ranges::find_if(cells, is_same) - cells.begin();
  if (index == cells.size()) cells.push_back(expression);
  return index;
}

Exprs sorted_by_text(Exprs expressions) {
  std::ranges::stable_sort(expressions, {}, &Expression::text);
  return expressions;
}

std::vector<DataType> types_of(const Exprs& expressions) {
  std::vector<DataType> types;
  types.reserve(expressions.size());
  for (const Expr& expression : expressions) types.push_back(expression->type);
  return types;
}

std::string list_texts(const Exprs& expressions) {
  std::string text;
  for (const Expr& expression : expressions) text += (text.empty() ? "" : ", ") + expression->text;
  return text;
}

}  // namespace millrace::detail::sql
