#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <string_view>

#include <millrace/codec/events/envelope.hpp>
#include <millrace/codec/json/json_value.hpp>
#include <millrace/codec/payload.hpp>
#include <millrace/codec/reflect/descriptor.hpp>

namespace millrace::detail {

/// A parsed record, in which the paths of any envelope can be looked up. The payload must outlive it.
class EventRecord {
 public:
  /// A value that is not JSON has no fields, but may still have its envelope in headers.
  explicit EventRecord(const Payload& payload);

  /// Returns the value at an envelope's path, or nothing if it is missing or null.
  [[nodiscard]] std::optional<Json> find(std::string_view path) const;
  /// Returns true if the record is in this envelope. A CloudEvent whose content type says that it is structured never
  /// matches an envelope of `ce_` headers.
  [[nodiscard]] bool is_in(const Envelope& envelope) const;
  [[nodiscard]] bool has_data(const Envelope& envelope) const;
  /// Throws `BadRecord` for a batch of CloudEvents, and for a structured CloudEvent that is not JSON.
  void check_content_type() const;
  /// Throws `BadRecord` if the value is not JSON.
  [[nodiscard]] const Json& json() const;
  [[nodiscard]] const Payload& payload() const { return payload_; }

 private:
  const Payload& payload_;
  /// The part of the content type after `application/cloudevents`, without parameters. It is not set for any other
  /// content type.
  std::optional<std::string_view> structured_as_;
  Json json_;
  std::exception_ptr fault_;
};

/// An event whose envelope has been read, but whose data has not. Its functions throw `BadRecord` if the record does
/// not fit.
class OpenedEvent {
 public:
  /// The record and the envelope must outlive this object.
  OpenedEvent(const EventRecord& record, const Envelope& envelope);

  /// Returns one part of the envelope as text, or an empty string if the record lacks it.
  [[nodiscard]] std::string text(std::string Envelope::* part) const;
  void read_data(const Type& as_type, void* into) const;

  /// Splits a type such as `OrderPlaced.v2` into the type `OrderPlaced` and the version 2.
  void take_version_from_type();
  void check_version(std::int32_t oldest, std::int32_t newest) const;
  [[noreturn]] void refuse_type(const Type& variant) const;

  std::string type;
  std::int32_t version = 1;
  Time time = time_before_all;

 private:
  void read_bytes(std::string_view bytes, std::string_view content_type, const Type& as_type, void* into) const;

  const EventRecord& record_;
  const Envelope& envelope_;
};

}  // namespace millrace::detail
