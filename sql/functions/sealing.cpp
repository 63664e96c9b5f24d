#include <millrace/sql/functions/sealing.hpp>

#include <millrace/connectors/keyring/keyring.hpp>
#include <millrace/sql/functions/casts.hpp>
#include <millrace/sql/types/value_text.hpp>

namespace millrace::detail::sql {
namespace {

Expr keyring_call(const Call& call, Kernel kernel) {
  return as_confidential(make_expression({.form = Expression::Form::call,
                                          .type = TypeId::string,
                                          .name = call.name,
                                          .arguments = call.arguments,
                                          .kernel = std::move(kernel),
                                          .is_volatile = true}));
}

Expr seal_call(Call& call, const Keyring& keys) {
  if (call.arguments.size() == 2 && call.type(0).is_integer())
    call.arguments[0] = cast(call.arguments[0], TypeId::string, call.zone);
  call.expect("sx");
  const auto seal = [keys, type = call.type(1)](Value& out, Arguments in) {
    out.is_null = in[1].is_null;
    if (out.is_null) return;
    // A null result would lose the value, and would look as if its subject had been forgotten.
    if (in[0].is_null) throw Error("a value cannot be sealed without a subject");
    std::string json;
    append_json_value(type, in[1], 'T', json);
    out.text = keys.seal_json(in[0].text, std::move(json));
  };
  return keyring_call(call, each_row(seal));
}

Expr unseal_call(Call& call, const Keyring& keys) {
  call.expect("s");
  const auto unseal = [keys](Value& out, Arguments in) {
    const std::optional<std::string> json = keys.open_json(in[0].text);
    const Json value = json ? Json::parse(*json) : Json();
    out.is_null = value.is_null();
    out.text = value.text();
  };
  return keyring_call(call, strict(unseal));
}

}  // namespace

Expr as_confidential(const Expr& expression) {
  if (expression->arguments.empty()) return expression;
  auto copy = std::make_shared<Expression>(*expression);
  copy->is_confidential = true;
  for (Expr& argument : copy->arguments) argument = as_confidential(argument);
  return copy;
}

void define_sealing(Functions& functions, const std::function<Keyring()>& keyring) {
  functions.define("SEAL", [keyring](Call& call) { return seal_call(call, keyring()); });
  functions.define("UNSEAL", [keyring](Call& call) { return unseal_call(call, keyring()); });
}

}  // namespace millrace::detail::sql
