// A note is " due=MS time=MS back=MS quiet", after whatever else the metadata holds. A part that has its default is
// left out.
#include <millrace/engine/progress/progress_note.hpp>

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

namespace millrace::detail {
namespace {

constexpr std::string_view due_label = " due=";
constexpr std::string_view event_time_label = " time=";
constexpr std::string_view holds_back_label = " back=";
constexpr std::string_view quiet_label = " quiet";

Time time_labelled(std::string_view label, std::string_view metadata) {
  std::int64_t time = millis(time_before_all);
  if (const std::size_t at = metadata.find(label); at != std::string_view::npos) {
    metadata.remove_prefix(at + label.size());
    std::from_chars(metadata.data(), metadata.data() + metadata.size(), time);
  }
  return time_at(time);
}

}  // namespace

void ProgressNote::append_to(std::string& metadata) const {
  if (due_at != time_before_all) metadata += fmt::format("{}{}", due_label, millis(due_at));
  if (event_time != time_before_all) metadata += fmt::format("{}{}", event_time_label, millis(event_time));
  if (holds_back != Duration::zero()) metadata += fmt::format("{}{}", holds_back_label, holds_back.count());
  if (is_quiet) metadata += quiet_label;
}

ProgressNote ProgressNote::read(std::string_view metadata) {
  const Time event_time = time_labelled(event_time_label, metadata);
  return {time_labelled(due_label, metadata), within_limit(event_time) ? event_time : time_before_all,
          std::clamp(time_labelled(holds_back_label, metadata).time_since_epoch(), Duration::zero(), time_limit),
          metadata.ends_with(quiet_label)};
}

}  // namespace millrace::detail
