#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <millrace/codec/type.hpp>
#include <millrace/core/time.hpp>

namespace millrace {

/// What caused an event, and on whose behalf.
struct EventMetadata {
  std::string correlation_id;
  std::string causation_id;
  std::string user_id;

  friend bool operator==(const EventMetadata&, const EventMetadata&) = default;
};

/// The usual envelope of a domain event. Only `type`, `occurred_at` and `data` must be present in the input.
template <class T>
struct Event {
  std::string id;
  std::string type;
  std::int32_t version = 1;
  Time occurred_at;
  std::string aggregate_id;
  T data{};
  std::optional<EventMetadata> metadata;

  friend bool operator==(const Event&, const Event&) = default;
};

template <>
inline constexpr auto field_rules<EventMetadata> =
    std::tuple{defaulted(&EventMetadata::correlation_id), defaulted(&EventMetadata::causation_id),
               defaulted(&EventMetadata::user_id)};

template <class T>
inline constexpr auto field_rules<Event<T>> =
    std::tuple{defaulted(&Event<T>::id), defaulted(&Event<T>::version), defaulted(&Event<T>::aggregate_id)};

/// In a variant of events, each goes by the name of its data.
template <class T>
inline constexpr std::string_view type_tag<Event<T>> = type_tag<T>;

}  // namespace millrace

BOOST_HANA_ADAPT_STRUCT(millrace::EventMetadata, correlation_id, causation_id, user_id);

/// What `BOOST_HANA_ADAPT_STRUCT` would write, if it took templates.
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
