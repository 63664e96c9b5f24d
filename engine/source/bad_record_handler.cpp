#include <millrace/engine/source/bad_record_handler.hpp>

#include <fmt/format.h>

#include <millrace/codec/events/envelope.hpp>
#include <millrace/core/log.hpp>
#include <millrace/engine/dead_letter/writer.hpp>

namespace millrace::detail {
namespace {

// A codec's message may show any part of the record, with or without quotes.
std::string without_cause(const BadRecord& bad) {
  return fmt::format("{} cannot be read, and --dead-letter-origin-only hides the cause",
                     bad.field().empty() ? "it" : fmt::format("field '{}'", bad.field()));
}

}  // namespace

void BadRecordHandler::handle(const RawRecord& raw, const BadRecord& bad) const {
  const std::uint64_t count = ++context_.counters.bad;
  const std::string cause = context_.environment.plan.failures().origin_only ? without_cause(bad) : bad.what();
  context_.environment.notify(&TaskListener::on_bad_record,
                              Origin{input_.planned().topic, input_.partition(), raw.offset}, cause);
  const OnBadRecord policy = context_.environment.plan.failures().on_bad_record;
  if (policy == OnBadRecord::dead_letter)
    return set_aside(raw, fmt::format("bad record at {}: {}", name_of(raw), cause));
  if (policy == OnBadRecord::stop) {
    throw SourceHalted(fmt::format("bad record at {}: {}\nTo count such records and go on, pass --on-bad-record skip. "
                                   "To keep them in a topic, pass --on-bad-record dead-letter.",
                                   name_of(raw), cause),
                       place_of(raw));
  }
  log::write(log::worth_repeating(count) ? log::Level::warning : log::Level::debug,
             fmt::format("skipped bad record {} at {}: {}", count, input_.reader().locate(raw), cause));
}

void BadRecordHandler::set_aside(const RawRecord& raw, const std::string& error) const {
  write_dead_letter(context_, {.error = error, .node = input_.planned().node, .attempts = attempts},
                    {input_.planned().topic, input_.partition(), raw.offset}, raw,
                    find_correlation_id(raw.value.value_or(""), raw.headers));
}

std::string BadRecordHandler::name_of(const RawRecord& raw) const {
  return with_correlation(input_.reader().locate(raw), find_correlation_id(raw.value.value_or(""), raw.headers));
}

}  // namespace millrace::detail
