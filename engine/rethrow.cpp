#include <millrace/engine/rethrow.hpp>

#include <fmt/format.h>

#include <millrace/codec/text.hpp>
#include <millrace/core/whereabouts.hpp>

namespace millrace::detail {

std::string with_correlation(std::string where, std::string_view correlation_id) {
  if (!correlation_id.empty()) where += fmt::format(" (correlation id {})", excerpt(correlation_id));
  return where;
}

void rethrow_about(std::string_view subject, const std::optional<RecordPlace>& place) {
  const char* node = whereabouts.node.get();
  const std::string thrower = "the program's own code" + (node != nullptr ? fmt::format(", in '{}',", node) : "");
  std::string message;
  try {
    throw;
  } catch (const SystemFault&) {
    throw;
  } catch (const RecordFailed& failed) {
    throw RecordFailed(fmt::format("{}: {}", subject, failed.what()), failed.place);
  } catch (const Error& error) {
    message = fmt::format("{}: {}", subject, error.what());
  } catch (const std::exception& error) {
    message = fmt::format("{}: {} threw: {}", subject, thrower, error.what());
  } catch (...) {
    message = fmt::format("{}: {} threw something other than a std::exception", subject, thrower);
  }
  if (place) throw RecordFailed(message, *place);
  throw Error(message);
}

void rethrow_as_fault(std::string_view subject) try { rethrow_about(subject); } catch (const SystemFault&) {
  throw;
} catch (const Error& error) {
  throw SystemFault(error.what());
}

}  // namespace millrace::detail
