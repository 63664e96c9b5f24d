#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <millrace/codec/reflect/type.hpp>
#include <millrace/core/record_info.hpp>

namespace millrace::detail {

inline constexpr std::int32_t dead_letter_format = 1;

/// A special value of `Place::input` at an effect. The call succeeded, and the record failed after it.
inline constexpr std::int32_t after_effect = -1;
/// A special value of `Place::input`, which occurs only on a topic of resent dead letters. The record was late at its
/// place, and is on its way to `late()`.
inline constexpr std::int32_t to_late = -2;

/// A record that has failed. It is written as JSON to a dead-letter or retry topic. Bytes are in the form that
/// `text_value` gives them, or null.
struct DeadLetter {
  struct From {
    BOOST_HANA_DEFINE_STRUCT(From, (std::string, topic), (std::int32_t, partition), (std::int64_t, offset));
  };
  struct Header {
    BOOST_HANA_DEFINE_STRUCT(Header, (Json, name), (Json, value));
  };
  /// For a record that failed at its source, `timestamp` is the Kafka timestamp. For one that failed further on,
  /// `timestamp` is the event time, the key and the payload are the JSON of what the record had become, and `stored` is
  /// the record as `pack_keyed` writes it.
  struct Contents {
    BOOST_HANA_DEFINE_STRUCT(Contents, (Json, key), (std::vector<Header>, headers), (Json, payload),
                             (std::optional<Time>, timestamp), (std::optional<Bytes>, stored));
  };
  /// Where the record re-enters the topology if it is resent: at the topic or the store called `name`, in one task.
  /// `state` is the id of the task's changelog topic, which a reset changes.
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
/// Returns nothing if the JSON is not a dead letter of this application. Throws `Error` for a dead letter in a later
/// format.
[[nodiscard]] std::optional<DeadLetter> read_dead_letter(std::string_view json, const std::string& app_id);

}  // namespace millrace::detail
