#include <millrace/engine/rethrow.hpp>

#include <fmt/format.h>

#include <millrace/engine/journal.hpp>

namespace millrace::detail {

void rethrow_about(std::string_view subject) {
  try {
    throw;
  } catch (const TransactionLost&) {
    throw;
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", subject, error.what()));
  } catch (const std::exception& error) {
    throw Error(fmt::format("{}: the program's own code threw: {}", subject, error.what()));
  } catch (...) {
    throw Error(fmt::format("{}: the program's own code threw something other than a std::exception", subject));
  }
}

}  // namespace millrace::detail
