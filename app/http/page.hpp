#pragma once

#include <string>
#include <string_view>

namespace millrace::detail {

/// Returns the status page as one self-contained document. The page shows the JSON in `frozen`. If `frozen` is `null`,
/// the page fetches live data from its server.
[[nodiscard]] std::string page(std::string_view frozen);

}  // namespace millrace::detail
