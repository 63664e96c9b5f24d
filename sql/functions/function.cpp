#include <millrace/sql/functions/function.hpp>

#include <algorithm>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/sql/functions/casts.hpp>

namespace millrace::detail::sql {
namespace {

struct Parameter {
  char letter;
  std::string_view wanted;
  bool (*accepts)(const DataType&);
  /// The argument is cast to this, if it has another type. A bare NULL always is.
  TypeId type;
  bool always_casts = false;
};

const Parameter& parameter_for(char letter) {
  static const std::array<Parameter, 9> parameters{{
      {'s', "STRING", [](const DataType& type) { return type.id == TypeId::string; }, TypeId::string},
      {'i', "integer", [](const DataType& type) { return type.is_integer(); }, TypeId::int32},
      {'d', "number", [](const DataType& type) { return type.is_number(); }, TypeId::float64, true},
      {'n', "number", [](const DataType& type) { return type.is_number(); }, TypeId::int32},
      {'b', "BOOLEAN", [](const DataType& type) { return type.id == TypeId::boolean; }, TypeId::boolean},
      {'t', "TIMESTAMP", [](const DataType& type) { return type.is_date_or_timestamp() || type.id == TypeId::string; },
       TypeId::timestamp, true},
      {'a', "ARRAY", [](const DataType& type) { return type.id == TypeId::array; }, TypeId::null},
      {'m', "MAP", [](const DataType& type) { return type.id == TypeId::map; }, TypeId::null},
      {'x', "any value", [](const DataType&) { return true; }, TypeId::null},
  }};
  return *std::ranges::find(parameters, letter, &Parameter::letter);
}

std::string explain_signature(std::string_view signature) {
  std::string text;
  for (const char letter : signature) {
    if (letter == '|' || letter == '*') {
      text += letter == '|' ? "[" : ", ...";
    } else {
      text.append(text.empty() ? "" : ", ").append(parameter_for(letter).wanted);
    }
  }
  return fmt::format("it takes ({}{})", text, signature.find('|') != std::string_view::npos ? "]" : "");
}

}  // namespace

void Call::expect(std::string_view signature) {
  std::string letters(signature);
  std::erase_if(letters, [](char letter) { return letter == '|' || letter == '*'; });
  if (arguments.size() < std::min(signature.find('|'), letters.size()) ||
      (arguments.size() > letters.size() && !signature.ends_with('*')))
    refuse(explain_signature(signature));
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const Parameter& parameter = parameter_for(letters[std::min(index, letters.size() - 1)]);
    const bool is_bare_null = type(index).id == TypeId::null && parameter.type != TypeId::null;
    if (!is_bare_null && !parameter.accepts(type(index))) {
      const bool needs_number = type(index).id == TypeId::string && parameter.accepts(TypeId::int32);
      refuse(explain_signature(signature) + (needs_number ? std::string(". ") + text_as_number : ""));
    }
    if (type(index).id == parameter.type || (!is_bare_null && !parameter.always_casts)) continue;
    const int precision = parameter.type == TypeId::timestamp ? most_timestamp_digits : 0;
    arguments[index] = cast(arguments[index], {parameter.type, precision}, zone);
  }
}

DataType Call::unify(std::size_t first, std::size_t step) {
  std::optional<DataType> common = DataType();
  for (std::size_t index = first; common && index < arguments.size(); index += step)
    common = common_type(*common, type(index));
  if (!common) refuse("the values need one type, so CAST some of them");
  for (std::size_t index = first; index < arguments.size(); index += step)
    arguments[index] = cast(arguments[index], *common, zone);
  return *common;
}

const Value& Call::constant_at(std::size_t index) const {
  if (!arguments.at(index)->is_constant() || arguments[index]->value.is_null)
    throw TypeError(fmt::format("argument {} of {} must be a constant that is not NULL", index + 1, name));
  return arguments[index]->value;
}

Zone Call::zone_at(std::size_t index) const try {
  return zone_named(constant_at(index).text);
} catch (const Error& error) {
  throw TypeError(error.what());
}

void Call::refuse(std::string_view advice) const {
  const auto types = std::views::transform(arguments, [](const Expr& each) { return to_string(each->type); });
  throw TypeError(shortened(
      fmt::format("{} cannot take ({}){}{}", name, fmt::join(types, ", "), advice.empty() ? "" : "; ", advice)));
}

void Functions::define(std::string_view names, const Function& function) {
  for (const auto name : std::views::split(names, ','))
    insert_or_assign(std::string(name.begin(), name.end()), function);
}

const Functions& built_in_functions() {
  static const Functions all = [] {
    Functions functions;
    for (const auto define :
         {define_logic, define_arithmetic, define_mathematics, define_strings, define_regular_expressions, define_times,
          define_time_patterns, define_collections, define_json})
      define(functions);
    return functions;
  }();
  return all;
}

Expr call_built_in(const std::string& name, Exprs arguments, Zone zone) {
  Call call{name, std::move(arguments), zone};
  return built_in_functions().at(name)(call);
}

void check_result_size(std::size_t bytes) {
  if (bytes > max_record_bytes)
    throw Error(fmt::format("the result is larger than the limit of {} MiB", max_record_bytes >> 20));
}

}  // namespace millrace::detail::sql
