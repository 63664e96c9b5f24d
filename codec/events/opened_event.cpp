#include <millrace/codec/events/opened_event.hpp>

#include <charconv>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/codec/faults.hpp>
#include <millrace/codec/format.hpp>
#include <millrace/codec/json/json_reader.hpp>
#include <millrace/codec/json/json_shape.hpp>
#include <millrace/codec/json/opaque.hpp>
#include <millrace/codec/reflect/type.hpp>
#include <millrace/codec/reflect/values.hpp>
#include <millrace/codec/text/row_reader.hpp>
#include <millrace/codec/text/text.hpp>

namespace millrace::detail {
namespace {

constexpr std::string_view header_path = "header:";

// `2`, `v2` and `2.1` are all version 2.
std::optional<std::int32_t> version_in(std::string_view text) {
  if (text.starts_with('v')) text.remove_prefix(1);
  std::int32_t version = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), version);
  if (error != std::errc() || (end != text.data() + text.size() && *end != '.')) return std::nullopt;
  return version;
}

std::optional<std::string_view> structured_format(const Headers* headers) {
  constexpr std::string_view prefix = "application/cloudevents";
  std::string_view type;
  for (const Header& header : headers != nullptr ? headers->all() : std::span<const Header>()) {
    if (loosely_equal(header.name, "content-type")) type = trimmed(header.value.value_or(""));
  }
  if (!loosely_equal(type.substr(0, prefix.size()), prefix)) return std::nullopt;
  return type.substr(0, type.find(';')).substr(prefix.size());
}

std::string_view json_for_no_data(const Type& type) {
  switch (type.kind) {
    case Kind::record:
    case Kind::map:
      return "{}";
    case Kind::list:
    case Kind::set:
      return "[]";
    case Kind::string:
    case Kind::bytes:
      return R"("")";
    default:
      return "null";
  }
}

}  // namespace

EventRecord::EventRecord(const Payload& payload)
    : payload_(payload), structured_as_(structured_format(payload.headers)) {
  try {
    payload.form == Form::row ? read_row(*payload.row, {}, json_)
                              : read_json(type_of<Json>(), payload.bytes, rules_or_default(payload.rules), &json_);
  } catch (const BadRecord&) {
    fault_ = std::current_exception();
    json_ = Json();
  }
}

const Json& EventRecord::json() const {
  if (fault_) std::rethrow_exception(fault_);
  return json_;
}

std::optional<Json> EventRecord::find(std::string_view path) const {
  if (path.starts_with(header_path)) {
    return payload_.headers != nullptr ? payload_.headers->last(path.substr(header_path.size())) : std::nullopt;
  }
  const Json* found = path.empty() ? nullptr : json_.find(path);
  return found != nullptr && !found->is_null() ? std::optional(*found) : std::nullopt;
}

bool EventRecord::is_in(const Envelope& envelope) const {
  if (structured_as_ && envelope.type.starts_with("header:ce_")) return false;
  return (envelope.marker.empty() || find(envelope.marker)) && (envelope.type.empty() || find(envelope.type));
}

bool EventRecord::has_data(const Envelope& envelope) const {
  return envelope.data.empty() || json_.find(envelope.data) != nullptr;
}

void EventRecord::check_content_type() const {
  if (!structured_as_ || structured_as_->empty() || loosely_equal(*structured_as_, "+json")) return;
  throw BadRecord(fmt::format("its content-type is {}, but a structured CloudEvent is read only as one event in JSON",
                              excerpt(fmt::format("application/cloudevents{}", *structured_as_))));
}

OpenedEvent::OpenedEvent(const EventRecord& record, const Envelope& envelope) : record_(record), envelope_(envelope) {
  type = text(&Envelope::type);
  if (const std::optional<Json> given = record.find(envelope.version)) {
    const std::optional<std::int32_t> number = version_in(given->scalar_text());
    within_field(envelope.version, [&] { number ? void(version = *number) : throw_mismatch("a version", *given); });
  }
  if (const std::optional<Json> given = record.find(envelope.time)) {
    within_field(envelope.time, [&] { time = rules_or_default(record.payload().rules).time(*given); });
  } else if (!envelope.time.empty() && !envelope.time_is_optional) {
    throw BadRecord(envelope.time, "expected a time, but it is missing");
  } else if (record.payload().timestamp != nullptr) {
    time = *record.payload().timestamp;
  }
}

std::string OpenedEvent::text(std::string Envelope::* part) const {
  const std::optional<Json> found = record_.find(envelope_.*part);
  if (!found) return {};
  if (found->is_array() || found->is_object())
    within_field(envelope_.*part, [&] { throw_mismatch("a string", *found); });
  return found->text();
}

void OpenedEvent::read_data(const Type& as_type, void* into) const {
  const Payload& payload = record_.payload();
  const TextRules& rules = rules_or_default(payload.rules);
  const std::string& path = envelope_.data;
  if (path.empty()) {
    if (payload.form == Form::row) return read_row(as_type, *payload.row, rules, into);
    if (payload.bytes.empty() && as_type.kind != Kind::custom)
      return within_field("data", [&] { read_json_by_shape(as_type, json_for_no_data(as_type), rules, into); });
    if (payload.form != Form::bytes) return default_format(as_type)->read(payload, into);
    return read_bytes(payload.bytes, record_.find("header:content-type").value_or("").scalar_text(), as_type, into);
  }
  const Json* data = record_.json().find(path);
  if (const std::optional<Json> encoded = data == nullptr ? record_.find(path + "_base64") : std::nullopt) {
    return within_field(path + "_base64", [&] {
      std::string bytes;
      read_base64(encoded->as_string(), bytes);
      read_bytes(bytes, record_.find("datacontenttype").value_or("").scalar_text(), as_type, into);
    });
  }
  within_field(path, [&] {
    read_json_record(as_type, data != nullptr ? data->dump() : json_for_no_data(as_type), rules, into);
  });
}

void OpenedEvent::read_bytes(std::string_view bytes, std::string_view content_type, const Type& as_type,
                             void* into) const {
  if (as_type.kind == Kind::json && !content_type.empty() && content_type.find("json") == std::string_view::npos) {
    as<Json>(into) = text_value(bytes);
  } else {
    default_format(as_type)->read({.bytes = bytes, .rules = record_.payload().rules}, into);
  }
}

void OpenedEvent::take_version_from_type() {
  const std::size_t dot = type.rfind(".v");
  if (dot == std::string::npos || type.find_first_not_of("0123456789.", dot + 2) != std::string::npos) return;
  const std::optional<std::int32_t> number = version_in(type.substr(dot + 1));
  if (!number) return;
  version = *number;
  type.erase(dot);
}

void OpenedEvent::check_version(std::int32_t oldest, std::int32_t newest) const {
  if (version > newest) {
    throw BadRecord(fmt::format(
        "version {} of {} is from the future: this program knows versions up to {}. Deploy one that knows it", version,
        excerpt(type), newest));
  }
  if (version < oldest) {
    throw BadRecord(fmt::format("version {} of {} is older than the first upcaster, which takes version {}", version,
                                excerpt(type), oldest));
  }
}

void OpenedEvent::refuse_type(const Type& variant) const {
  std::vector<std::string_view> known;
  for (const Field& alternative : variant.layout().fields) known.push_back(alternative.name);
  throw UnknownKind(envelope_.type, fmt::format("expected one of {}, found {}", fmt::join(known, ", "),
                                                excerpt(text(&Envelope::type))));
}

}  // namespace millrace::detail
