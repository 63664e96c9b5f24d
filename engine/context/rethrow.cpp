#include <millrace/engine/context/rethrow.hpp>

#include <new>

#include <fmt/format.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/core/system_fault.hpp>
#include <millrace/core/thread_progress.hpp>

namespace millrace::detail {

std::string with_correlation(std::string where, std::string_view correlation_id) {
  if (!correlation_id.empty()) where += fmt::format(" (correlation id {})", excerpt(correlation_id));
  return where;
}

std::string describe_system_fault(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr)
    return "the process is out of memory. No record is set aside for that; give it more, or lower --memory, and run it "
           "again";
  return fmt::format("{}. No record is set aside for that; fix the cause, and run the program again", error.what());
}

void rethrow_about(std::string_view subject, const std::optional<RecordPlace>& place) {
  const char* node = thread_progress.node.get();
  const std::string thrower = "the program's own code" + (node != nullptr ? fmt::format(", in '{}',", node) : "");
  std::string message;
  try {
    throw;
  } catch (const SystemFault&) {
    throw;
  } catch (const RecordFailed& failed) {
    throw RecordFailed(fmt::format("{}: {}", subject, failed.what()), failed.place);
  } catch (const std::exception& error) {
    if (is_system_fault(error)) throw SystemFault(fmt::format("{}: {}", subject, describe_system_fault(error)));
    message = dynamic_cast<const Error*>(&error) != nullptr
                  ? fmt::format("{}: {}", subject, error.what())
                  : fmt::format("{}: {} threw: {}", subject, thrower, error.what());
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
