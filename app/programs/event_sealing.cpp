#include "event_sealing.hpp"

#include <cctype>
#include <set>

#include <fmt/format.h>

#include <millrace/core/error.hpp>

namespace mr = millrace;

namespace {

constexpr std::string_view user_path = "metadata.user_id";

// Returns a copy of `whole` that has `value` in the place of `part`.
mr::Json replaced(const mr::Json& whole, const mr::Json* part, const mr::Json& value) {
  if (&whole == part) return value;
  if (whole.size() == 0) return whole;
  mr::Json copy;
  for (std::size_t index = 0; index < whole.size(); ++index) {
    mr::Json element = replaced(whole.elements()[index], part, value);
    whole.is_array() ? copy.push_back(std::move(element)) : copy.set(whole.names()[index], std::move(element));
  }
  return copy;
}

// A path that names a member of an array finds nothing, although each element may have that member.
void refuse_member_of_array(const mr::Json& event, const std::string& path) {
  for (std::size_t dot = path.find('.'); dot != std::string::npos; dot = path.find('.', dot + 1)) {
    const std::string parent = path.substr(0, dot);
    const mr::Json* found = event.find(parent);
    if (found != nullptr && found->is_array() && std::isdigit(static_cast<unsigned char>(path[dot + 1])) == 0)
      throw mr::BadRecord(parent, fmt::format("it is an array, so {} cannot be sealed; seal the whole array", path));
  }
}

}  // namespace

void EventSealing::check() const {
  std::set<std::string> seen;
  for (const std::vector<std::string>& paths : {required, optional}) {
    for (const std::string& path : paths) {
      if (!path.starts_with("data.") && path != user_path)
        throw mr::SetupError(fmt::format("cannot seal '{}': give a path such as data.email, or {}", path, user_path));
      if (path.find('*') != std::string::npos || path.find("[]") != std::string::npos)
        throw mr::SetupError(fmt::format("cannot seal '{}': a path has no wildcards, so seal the whole field", path));
      if (!seen.insert(path).second) throw mr::SetupError(fmt::format("'{}' would be sealed twice", path));
    }
  }
}

// A missing field is an error by default, because a misspelt path would publish the real field as plain text.
mr::Json EventSealing::applied_to(mr::Json event) const {
  if (!is_wanted()) return event;
  const mr::Json* subject = event.find(subject_field);
  const std::string id(subject != nullptr ? subject->scalar_text() : "");
  const auto seal = [&](const std::string& path, bool is_required) {
    const mr::Json* field = event.find(path);
    if (field == nullptr) refuse_member_of_array(event, path);
    if (field == nullptr && is_required) throw mr::BadRecord(path, "it is missing, and --seal names it");
    if (field == nullptr || field->is_null()) return;
    if (id.empty()) throw mr::BadRecord(subject_field, "it must hold the subject of " + path);
    event = replaced(event, field, keys.seal(id, *field).text());
  };
  // The relay leaves a null user out of the event, and `check` has seen that this path is spelt right.
  for (const std::string& path : required) seal(path, path != user_path);
  for (const std::string& path : optional) seal(path, false);
  return event;
}
