#include <millrace/core/system_fault.hpp>

#include <algorithm>
#include <array>
#include <cerrno>
#include <new>
#include <system_error>

#include <millrace/core/error.hpp>

namespace millrace::detail {

bool is_system_fault(const std::exception& error) {
  if (const auto* failed = dynamic_cast<const std::system_error*>(&error)) {
    // A thread that cannot be started gives EAGAIN.
    constexpr std::array causes{ENOMEM, ENOSPC, EDQUOT, EMFILE, ENFILE, EAGAIN, EIO};
    const std::error_condition cause = failed->code().default_error_condition();
    return cause.category() == std::generic_category() && std::ranges::count(causes, cause.value()) > 0;
  }
  // An invalid array length comes from the data. It does not mean that memory has run out.
  if (dynamic_cast<const std::bad_array_new_length*>(&error) != nullptr) return false;
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
         dynamic_cast<const SystemFault*>(&error) != nullptr || dynamic_cast<const Unavailable*>(&error) != nullptr;
}

}  // namespace millrace::detail
