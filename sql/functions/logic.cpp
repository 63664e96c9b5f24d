// Comparisons, three-valued logic, and the functions that choose among values.
#include <algorithm>

#include <millrace/sql/functions/casts.hpp>
#include <millrace/sql/functions/function.hpp>
#include <millrace/sql/types/decimals.hpp>

namespace millrace::detail::sql {
namespace {

// A string is read as a time if it is compared with one.
void unify_for_comparison(Call& call) {
  const auto time =
      std::ranges::find_if(call.arguments, [](const Expr& each) { return each->type.is_date_or_timestamp(); });
  if (time != call.arguments.end()) {
    const DataType wanted((*time)->type.id, (*time)->type.is_timestamp() ? most_timestamp_digits : 0);
    for (Expr& each : call.arguments) {
      if (each->type.id != TypeId::string) continue;
      if (each->is_constant() && !each->value.is_null && !parse_timestamp(each->value.text))
        throw TypeError(each->text + " is not a time such as '2026-04-10' or '2026-04-10 14:23:00'");
      each = cast(each, wanted, call.zone);
    }
  }
  // Integers of all widths are held alike, and so are timestamps of all precisions.
  const auto is_held_as_first = [&](const Expr& each) {
    return each->type.is_integer() ? call.type(0).is_integer()
                                   : each->type.is_timestamp() && each->type.id == call.type(0).id;
  };
  if (!std::ranges::all_of(call.arguments, is_held_as_first) && !call.unify().is_comparable())
    call.refuse("maps cannot be compared");
}

bool is_exact_number(const DataType& type) { return type.is_integer() || type.id == TypeId::decimal; }

template <class Holds>
Expr compare_arguments(Call& call) {
  call.expect("xx");
  // Two decimals may have no common type within 38 digits.
  if (is_exact_number(call.type(0)) && is_exact_number(call.type(1)) &&
      std::max(call.type(0).id, call.type(1).id) == TypeId::decimal) {
    for (Expr& each : call.arguments) each = cast(each, as_decimal(each->type), call.zone);
    return call.make(TypeId::boolean,
                     strict([left = call.type(0).scale, right = call.type(1).scale](Value& out, Arguments in) {
                       const auto order = compare_decimals({in[0].decimal, left}, {in[1].decimal, right});
                       out.boolean = Holds()(order < 0 ? -1 : order > 0 ? 1 : 0, 0);
                     }));
  }
  unify_for_comparison(call);
  const DataType& type = call.type(0);
  const auto by_member = [&](auto member) {
    return call.make(TypeId::boolean, strict([member](Value& out, Arguments in) {
                       out.boolean = Holds()(in[0].*member, in[1].*member);
                     }));
  };
  if (type.is_text()) return by_member(&Value::text);
  if (type.is_real()) return by_member(&Value::real);
  if (type.id == TypeId::boolean) return by_member(&Value::boolean);
  if (!type.is_nested() && type.id != TypeId::decimal) return by_member(&Value::integer);
  return call.make(TypeId::boolean, strict([type](Value& out, Arguments in) {
                     const std::weak_ordering order = compare(type, in[0], in[1]);
                     out.boolean = Holds()(order < 0 ? -1 : order > 0 ? 1 : 0, 0);
                   }));
}

Expr lazy_form(Expression::Form form, DataType type, const Call& call) {
  return make_expression({.form = form, .type = std::move(type), .name = call.name, .arguments = call.arguments});
}

Expr case_of(Call& call) {
  if (call.arguments.size() % 2 == 0) call.arguments.push_back(null_of({}));
  const std::size_t last = call.arguments.size() - 1;
  Call results{call.name, {}, call.zone};
  for (std::size_t index = 0; index < last; index += 2) {
    Call condition{call.name, {call.arguments[index]}};
    condition.expect("b");
    call.arguments[index] = condition.arguments.front();
    results.arguments.push_back(call.arguments[index + 1]);
  }
  results.arguments.push_back(call.arguments.back());
  const DataType type = results.unify();
  for (std::size_t index = 0; index < results.arguments.size(); ++index)
    call.arguments[std::min(2 * index + 1, last)] = results.arguments[index];
  call.name = "CASE";
  return lazy_form(Expression::Form::choice, type, call);
}

// A list of constants is searched by halves.
Expr in_list(Call& call) {
  call.expect("xx*");
  unify_for_comparison(call);
  const std::span<const Expr> list = std::span(call.arguments).subspan(1);
  if (!std::ranges::all_of(list, &Expression::is_constant)) {
    Exprs tests;
    for (const Expr& each : list) tests.push_back(call_built_in("=", {call.arguments.front(), each}, call.zone));
    return call_built_in("OR", tests);
  }
  const auto less = [type = call.type(0)](const Value& one, const Value& other) {
    return compare(type, one, other) < 0;
  };
  Row sorted;
  for (const Expr& each : list) sorted.push_back(each->value);
  std::ranges::sort(sorted, less);
  return make_call(shortened("IN[" + list_texts({list.begin(), list.end()}) + ']'), TypeId::boolean,
                   {call.arguments.front()}, strict([sorted, less](Value& out, Arguments in) {
                     out.boolean = std::ranges::binary_search(sorted, in[0], less);
                     out.is_null = !out.boolean && sorted.front().is_null;
                   }));
}

Expr extreme_argument(Call& call) {
  call.expect("x*");
  const DataType type = call.unify();
  if (!type.is_comparable()) call.refuse("maps cannot be compared");
  return call.make(type, strict([type, is_greatest = call.name == "GREATEST"](Value& out, Arguments in) {
                     std::size_t best = 0;
                     for (std::size_t index = 1; index < in.size(); ++index) {
                       if ((compare(type, in[index], in[best]) > 0) == is_greatest) best = index;
                     }
                     out = in[best];
                   }));
}

template <class Test>
Function null_test(const char* signature, Test test) {
  return [=](Call& call) {
    call.expect(signature);
    return call.make(TypeId::boolean, each_row([test](Value& out, Arguments in) { out.boolean = test(in[0]); }));
  };
}

}  // namespace

void define_logic(Functions& functions) {
  functions.define("=", compare_arguments<std::equal_to<>>);
  functions.define("<>", compare_arguments<std::not_equal_to<>>);
  functions.define("<", compare_arguments<std::less<>>);
  functions.define("<=", compare_arguments<std::less_equal<>>);
  functions.define(">", compare_arguments<std::greater<>>);
  functions.define(">=", compare_arguments<std::greater_equal<>>);
  functions.define("IN", in_list);
  functions.define("GREATEST,LEAST", extreme_argument);
  functions.define("IS DISTINCT FROM", [](Call& call) {
    unify_for_comparison(call);
    return call.make(TypeId::boolean, each_row([type = call.type(0)](Value& out, Arguments in) {
                       out.boolean = compare(type, in[0], in[1]) != 0;
                     }));
  });

  functions.define("AND,OR", [](Call& call) {
    call.expect("b*");
    return lazy_form(call.name == "AND" ? Expression::Form::conjunction : Expression::Form::disjunction,
                     TypeId::boolean, call);
  });
  functions.define("NOT", "b", TypeId::boolean, [](Value& out, Arguments in) { out.boolean = !in[0].boolean; });
  functions.define("IS NULL", null_test("x", [](const Value& value) { return value.is_null; }));
  functions.define("IS TRUE", null_test("b", [](const Value& value) { return value.is_true(); }));
  functions.define("IS FALSE", null_test("b", [](const Value& value) { return !value.is_null && !value.boolean; }));

  functions.define("CASE", case_of);
  functions.define("IF", [](Call& call) {
    call.expect("bxx");
    return case_of(call);
  });
  functions.define("NULLIF", [](Call& call) {
    call.expect("xx");
    return call_built_in("CASE", {call_built_in("=", call.arguments, call.zone), null_of({}), call.arguments.front()},
                         call.zone);
  });
  functions.define("COALESCE,IFNULL", [](Call& call) {
    call.expect(call.name == "IFNULL" ? "xx" : "x*");
    const DataType type = call.unify();
    return lazy_form(Expression::Form::coalesce, type, call);
  });
}

}  // namespace millrace::detail::sql
