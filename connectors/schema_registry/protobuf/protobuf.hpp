#pragma once

#include <concepts>

#include <google/protobuf/message.h>

#include <millrace/connectors/schema_registry/json_schema.hpp>

// The Protobuf codec. Link `millrace::protobuf` to use it.
namespace millrace {

/// Lets a generated message be stored, repartitioned and used as a struct's member. It is encoded as its own Protobuf
/// bytes.
template <std::derived_from<google::protobuf::Message> Message>
struct CodecOf<Message> {
  static std::string encode(const Message& message) { return message.SerializeAsString(); }
  static Message decode(std::string_view bytes) {
    Message message;
    if (!message.ParseFromString(bytes)) throw BadRecord("it is no such Protobuf message");
    return message;
  }
};

namespace detail {

using AsMessage = google::protobuf::Message& (*)(void* object);

[[nodiscard]] SharedFormat protobuf_format(const google::protobuf::Descriptor& type, AsMessage as_message,
                                           const SchemaOptions& options);

}  // namespace detail

/// Returns a codec for a generated message. On a topic, records have a Schema Registry's framing. In files, they are
/// Protobuf's own JSON.
template <std::derived_from<google::protobuf::Message> Message>
[[nodiscard]] Codec<Message> protobuf(const SchemaOptions& options = {}) {
  const auto as_message = [](void* object) -> google::protobuf::Message& { return *static_cast<Message*>(object); };
  return Codec<Message>(detail::protobuf_format(*Message::descriptor(), as_message, options));
}

}  // namespace millrace
