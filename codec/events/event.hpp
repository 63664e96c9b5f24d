#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <millrace/codec/codec.hpp>
#include <millrace/codec/events/event_format.hpp>
#include <millrace/codec/events/upcasters.hpp>
#include <millrace/codec/json/json_writer.hpp>
#include <millrace/core/time.hpp>

namespace millrace {

/// What caused an event, and on whose behalf.
struct EventMetadata {
  std::string correlation_id;
  std::string causation_id;
  std::string user_id;
  /// The service that produced the event.
  std::string source;

  friend bool operator==(const EventMetadata&, const EventMetadata&) = default;
};

/// A domain event: data of type `T`, with the id, type, version and time that its envelope gives it.
///
/// It is read from any of the `usual_envelopes`, and written as a JSON object of these members. Input in that form
/// needs only `type`, `occurred_at` and `data`. If `T` is a variant, `type` chooses the alternative.
template <class T>
struct Event {
  std::string id;
  std::string type;
  std::int32_t version = 1;
  /// This is `Time::min()` if neither the envelope nor the Kafka record has a time.
  Time occurred_at;
  std::string aggregate_id;
  T data{};
  std::optional<EventMetadata> metadata;

  friend bool operator==(const Event&, const Event&) = default;
  static Codec<Event> codec(detail::LibraryType /*tag*/);
};

template <>
inline constexpr auto field_rules<EventMetadata> =
    std::tuple{defaulted(&EventMetadata::correlation_id), defaulted(&EventMetadata::causation_id),
               defaulted(&EventMetadata::user_id), defaulted(&EventMetadata::source)};

template <class T>
inline constexpr auto field_rules<Event<T>> =
    std::tuple{defaulted(&Event<T>::id), defaulted(&Event<T>::version), defaulted(&Event<T>::aggregate_id)};

/// In a variant of events, each event is tagged with the name of its data type.
template <class T>
inline constexpr std::string_view type_tag<Event<T>> = type_tag<T>;

namespace detail {

template <class T>
concept PlainData = !Versioned<T> && !instance_of<T, std::variant>;

/// Sets an event's version and type from its data. A type that is already set is kept, unless the data is a variant.
template <class T, class Data>
void label_event(Event<T>& event, const Data& data) {
  if constexpr (instance_of<Data, std::variant>) {
    std::visit([&](const auto& held) { label_event(event, held); }, data);
  } else {
    if (event.type.empty() || instance_of<T, std::variant>) event.type = type_tag<Data>;
    if constexpr (Versioned<Data>) event.version = version_at<Data>();
  }
}

template <class Data>
void read_event_data(OpenedEvent& opened, Data& into) {
  if constexpr (Versioned<Data>) {
    opened.check_version(version_at<Data, 0>(), version_at<Data>());
    read_upcast<Data>(opened, into);
    opened.version = version_at<Data>();
  } else {
    opened.read_data(type_of<Data>(), &into);
  }
}

template <class... Kinds>
void read_event_data(OpenedEvent& opened, std::variant<Kinds...>& into) {
  if (((opened.type != type_tag<Kinds>) && ...)) opened.take_version_from_type();
  const bool known =
      ((opened.type == type_tag<Kinds> && (read_event_data(opened, into.template emplace<Kinds>()), true)) || ...);
  if (!known) opened.refuse_type(type_of<std::variant<Kinds...>>());
}

template <class T>
void read_event(OpenedEvent& opened, void* into) {
  auto& event = as<Event<T>>(into);
  if constexpr (Versioned<T>) opened.take_version_from_type();
  read_event_data(opened, event.data);
  event.id = opened.text(&Envelope::id);
  event.type = opened.type;
  event.version = opened.version;
  event.occurred_at = opened.time;
  event.aggregate_id = opened.text(&Envelope::aggregate_id);
  event.metadata = {opened.text(&Envelope::correlation_id), opened.text(&Envelope::causation_id),
                    opened.text(&Envelope::user_id), opened.text(&Envelope::source)};
  if (event.metadata == EventMetadata()) event.metadata.reset();
}

template <class T>
void write_event(const void* value, std::string& out) {
  if (PlainData<T> && !as<Event<T>>(value).type.empty()) return append_json(type_of<Event<T>>(), value, out);
  Event<T> event = as<Event<T>>(value);
  label_event(event, event.data);
  append_json(type_of<Event<T>>(), &event, out);
}

}  // namespace detail

/// Returns a codec that reads each event from the first of these envelopes that its record is in. It writes an event as
/// a JSON object of the members of `Event`.
template <class T>
[[nodiscard]] Codec<Event<T>> event_codec(std::vector<Envelope> envelopes) {
  return Codec<Event<T>>(detail::event_format(
      {detail::type_of<Event<T>>(), detail::PlainData<T>, detail::read_event<T>, detail::write_event<T>},
      std::move(envelopes)));
}

template <class T>
Codec<Event<T>> Event<T>::codec(detail::LibraryType /*tag*/) {
  return event_codec<T>({});
}

}  // namespace millrace

BOOST_HANA_ADAPT_STRUCT(millrace::EventMetadata, correlation_id, causation_id, user_id, source);

/// This is what `BOOST_HANA_ADAPT_STRUCT` would generate, if it accepted templates.
template <class T>
struct boost::hana::accessors_impl<millrace::Event<T>> {
  static constexpr auto apply() {
    using Event = millrace::Event<T>;
    return hana::make_tuple(hana::make_pair(BOOST_HANA_STRING("id"), get<&Event::id>),
                            hana::make_pair(BOOST_HANA_STRING("type"), get<&Event::type>),
                            hana::make_pair(BOOST_HANA_STRING("version"), get<&Event::version>),
                            hana::make_pair(BOOST_HANA_STRING("occurred_at"), get<&Event::occurred_at>),
                            hana::make_pair(BOOST_HANA_STRING("aggregate_id"), get<&Event::aggregate_id>),
                            hana::make_pair(BOOST_HANA_STRING("data"), get<&Event::data>),
                            hana::make_pair(BOOST_HANA_STRING("metadata"), get<&Event::metadata>));
  }

  template <auto Member>
  static constexpr struct_detail::member_ptr<decltype(Member), Member> get{};
};
