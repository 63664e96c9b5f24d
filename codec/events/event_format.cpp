#include <millrace/codec/events/event_format.hpp>

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/codec/faults.hpp>
#include <millrace/codec/json/json_reader.hpp>
#include <millrace/codec/json/json_writer.hpp>
#include <millrace/codec/reflect/values.hpp>

namespace millrace::detail {
namespace {

// Returns the event's member `data` if it is a struct whose fields are all optional or defaulted. Otherwise returns
// null.
const Field* data_without_required_fields(const Type& event) {
  const std::vector<Field>& members = event.layout().fields;
  const auto data = std::ranges::find(members, "data", &Field::name);
  if (data == members.end() || data->type->kind != Kind::record) return nullptr;
  const std::vector<Field>& fields = data->type->layout().fields;
  return !fields.empty() && std::ranges::all_of(fields, may_be_missing) ? &*data : nullptr;
}

// Returns true if every member has the value that it would get if its field were missing.
bool has_only_defaults(const Layout& layout, const void* record) {
  return std::ranges::all_of(layout.fields, [&](const Field& field) {
    if (!field.defaulted)
      return field.type->kind != Kind::optional || field.type->choice->get(field.in(record)) == nullptr;
    std::string value;
    std::string usual;
    append_json(*field.type, field.in(record), value);
    append_json(*field.type, field.in(layout.prototype), usual);
    return value == usual;
  });
}

class EventFormat final : public Format {
 public:
  EventFormat(const EventType& type, std::vector<Envelope> envelopes, SharedFormat members)
      : Format(envelopes.empty() ? std::vector(members->columns().begin(), members->columns().end())
                                 : std::vector<std::string>()),
        type_(type),
        reads_members_(type.is_plain && envelopes.empty()),
        envelopes_(envelopes.empty() ? usual_envelopes() : std::move(envelopes)),
        members_(std::move(members)),
        lenient_data_(reads_members_ ? data_without_required_fields(type.type) : nullptr) {}

  // Reading the members of `Event` directly is several times as fast as opening an envelope, but slow when it fails. So
  // it is tried first only if it suited the previous record. The result is the same either way.
  void read(const Payload& payload, void* into) const override {
    thread_local bool last_had_other_envelope = false;
    if (reads_members_ && (!last_had_other_envelope || payload.form == Form::row)) {
      try {
        return read_members(payload, into);
      } catch (const BadRecord&) {
        if (payload.form == Form::row) throw;
      }
    }
    const EventRecord record(payload);
    record.check_content_type();
    auto envelope = std::ranges::find_if(
        envelopes_, [&](const Envelope& each) { return record.is_in(each) && record.has_data(each); });
    if (envelope == envelopes_.end())
      envelope = std::ranges::find_if(envelopes_, [&](const Envelope& each) { return record.is_in(each); });
    if (reads_members_) last_had_other_envelope = envelope != envelopes_.begin();
    if (envelope == envelopes_.end()) return reads_members_ ? read_members(payload, into) : refuse(record);
    try {
      if (reads_members_ && !last_had_other_envelope) return read_members(payload, into);
      OpenedEvent opened(record, *envelope);
      type_.read(opened, into);
    } catch (UnknownKind& unknown) {
      unknown.time = OpenedEvent(record, *envelope).time;
      throw;
    }
  }

  void write(const void* value, Form /*form*/, std::string& out) const override { type_.write(value, out); }

  [[nodiscard]] FormatTraits traits() const override { return {.writes = type_.is_plain ? &type_.type : nullptr}; }

  [[nodiscard]] const std::vector<Envelope>& envelopes() const { return envelopes_; }

 private:
  void read_members(const Payload& payload, void* into) const {
    members_->read(payload, into);
    if (lenient_data_ == nullptr || payload.form == Form::row) return;
    void* const data = lenient_data_->in(into);
    if (!has_only_defaults(lenient_data_->type->layout(), data)) return;
    // The data may have had only undeclared fields. Reading the whole event does not detect that, so check the data by
    // itself.
    const std::optional<Json> given = EventRecord(payload).find("data");
    if (!given) return;
    within_field("data", [&] {
      read_json_with_declared_fields(*lenient_data_->type, given->dump(), rules_or_default(payload.rules), data);
    });
  }

  [[noreturn]] void refuse(const EventRecord& record) const {
    std::ignore = record.json();
    std::vector<std::string> needs;
    needs.reserve(envelopes_.size());
    for (const Envelope& envelope : envelopes_) {
      const bool both = !envelope.type.empty() && !envelope.marker.empty();
      needs.push_back(envelope.type + (both ? " with " : "") + envelope.marker);
    }
    throw BadRecord(fmt::format("it is in no known envelope, as it has none of: {}", fmt::join(needs, "; ")));
  }

  EventType type_;
  bool reads_members_;
  std::vector<Envelope> envelopes_;
  SharedFormat members_;
  const Field* lenient_data_;
};

}  // namespace

SharedFormat event_format(const EventType& type, std::vector<Envelope> envelopes) {
  return std::make_shared<EventFormat>(type, std::move(envelopes), json_format(type.type));
}

std::function<bool(const Headers&)> envelope_in_headers(const SharedFormat& format) {
  const auto* events = dynamic_cast<const EventFormat*>(format.get());
  return [envelopes = events != nullptr ? events->envelopes() : usual_envelopes()](const Headers& headers) {
    if (headers.empty()) return false;
    const Payload payload{.headers = &headers};
    const EventRecord record(payload);
    return std::ranges::any_of(envelopes, [&](const Envelope& each) {
      return (!each.marker.empty() || !each.type.empty()) && record.is_in(each);
    });
  };
}

}  // namespace millrace::detail
