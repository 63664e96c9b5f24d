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

/// A record in which the paths of any envelope can be looked up. It views the payload.
class EventRecord {
 public:
  /// A value that is not JSON has no fields, but may still have its envelope in headers.
  explicit EventRecord(const Payload& payload);

  /// Nothing for a null too.
  [[nodiscard]] std::optional<Json> find(std::string_view path) const;
  /// A CloudEvent whose content type says that it is structured is in no envelope of `ce_` headers.
  [[nodiscard]] bool is_in(const Envelope& envelope) const;
  [[nodiscard]] bool has_data(const Envelope& envelope) const;
  /// Throws `BadRecord` for a batch of CloudEvents, or one in another format than JSON.
  void check_content_type() const;
  /// Throws `BadRecord` if the value is not JSON.
  [[nodiscard]] const Json& json() const;
  [[nodiscard]] const Payload& payload() const { return payload_; }

 private:
  const Payload& payload_;
  /// What follows `application/cloudevents` in the content type, without parameters. Nothing for any other type.
  std::optional<std::string_view> structured_as_;
  Json json_;
  std::exception_ptr fault_;
};

/// An event whose envelope has been read, and whose data is yet to be. All of it throws `BadRecord`.
class OpenedEvent {
 public:
  /// The arguments must outlive it.
  OpenedEvent(const EventRecord& record, const Envelope& envelope);

  /// Empty if the part is missing.
  [[nodiscard]] std::string text(std::string Envelope::* part) const;
  void read_data(const Type& as_type, void* into) const;

  /// Makes `OrderPlaced.v2` the type `OrderPlaced` in version 2.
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
