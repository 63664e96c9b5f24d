#pragma once

#include <string_view>

namespace millrace {

/// The version of millrace. CMake reads it from this line.
inline constexpr std::string_view library_version = "0.2.0";

}  // namespace millrace
