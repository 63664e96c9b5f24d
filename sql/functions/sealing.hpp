#pragma once

#include <functional>

#include <millrace/sql/functions/function.hpp>

namespace millrace {
class Keyring;
}

namespace millrace::detail::sql {

/// Defines SEAL and UNSEAL. `keyring` is called whenever a query uses one of them.
void define_sealing(Functions& functions, const std::function<Keyring()>& keyring);

/// Returns the expression with all its calls marked as confidential, so that their errors quote no value.
[[nodiscard]] Expr as_confidential(const Expr& expression);

}  // namespace millrace::detail::sql
