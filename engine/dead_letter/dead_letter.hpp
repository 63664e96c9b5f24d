#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <millrace/codec/reflect/type.hpp>
#include <millrace/core/record_info.hpp>

namespace millrace::detail {

inline constexpr std::int32_t dead_letter_format = 1;

/// As the input of a place at an effect: the call has succeeded, and the record has failed further on.
inline constexpr std::int32_t after_effect = -1;
/// As the input of a place, only on a topic of resent letters: the record was late there, and goes to `late()`.
inline constexpr std::int32_t to_late = -2;

/// A record that has failed, as JSON on a dead-letter or retry topic. Bytes are as `text_value` gives them, or null.
struct DeadLetter {
  struct From {
    BOOST_HANA_DEFINE_STRUCT(From, (std::string, topic), (std::int32_t, partition), (std::int64_t, offset));
  };
  struct Header {
    BOOST_HANA_DEFINE_STRUCT(Header, (Json, name), (Json, value));
  };
  /// `timestamp` is the Kafka timestamp at a source, and further on the event time. There the key and the payload are
  /// the JSON of what the record had become, and `stored` is the record as `pack_keyed` writes it.
  struct Contents {
    BOOST_HANA_DEFINE_STRUCT(Contents, (Json, key), (std::vector<Header>, headers), (Json, payload),
                             (std::optional<Time>, timestamp), (std::optional<Bytes>, stored));
  };
  /// Where it goes on if it is sent back: at the topic or the store `name`, in one task. `state` is the id of the
  /// task's changelog, which a reset changes.
  struct Place {
    BOOST_HANA_DEFINE_STRUCT(Place, (bool, is_store), (std::string, name), (std::int32_t, input),
                             (std::string, subtopology), (std::int32_t, task), (std::string, state));
  };

  BOOST_HANA_DEFINE_STRUCT(DeadLetter, (std::int32_t, format), (std::string, error), (std::string, consumer),
                           (Time, date), (std::int32_t, attempts), (std::optional<Time>, retry_at),
                           (std::optional<std::string>, correlation_id), (From, origin),
                           (std::optional<Contents>, record), (Place, place));
};

struct RawRecord;

[[nodiscard]] DeadLetter::Contents contents_of(const RawRecord& raw);
[[nodiscard]] std::vector<DeadLetter::Header> dead_letter_headers(const Headers& headers);

[[nodiscard]] std::string to_json(const DeadLetter& dead_letter);
/// Nothing if this is not a letter of that application's. Throws `Error` for one in a later format.
[[nodiscard]] std::optional<DeadLetter> read_dead_letter(std::string_view json, const std::string& app_id);

}  // namespace millrace::detail
