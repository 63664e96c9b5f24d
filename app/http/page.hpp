#pragma once

#include <string>
#include <string_view>

namespace millrace::detail {

/// The page, as one document that loads nothing else. It shows `frozen`, which is JSON; or with `null`, what its server
/// says.
[[nodiscard]] std::string page(std::string_view frozen);

}  // namespace millrace::detail
