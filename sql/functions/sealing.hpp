#pragma once

#include <functional>

#include <millrace/sql/functions/function.hpp>

namespace millrace {
class Keyring;
}

namespace millrace::detail::sql {

/// Defines SEAL and UNSEAL. `keyring` is called whenever a query uses one of them.
void define_sealing(Functions& functions, const std::function<Keyring()>& keyring);

}  // namespace millrace::detail::sql
