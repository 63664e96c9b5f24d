#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>

#include <millrace/connectors/schema_registry/registry.hpp>

// A Protobuf file may define many messages, so each record starts with a path that says which message it is. The path
// consists of zigzag varints: the number of indexes, then the index of the message in the file, then the index among
// that message's nested messages, and so on. The path [0] is shortened to a single 0.
//
// A map field adds a nested message for its entries. protoc puts that message where the field is declared. A registry
// that stores a file as text puts it after the other nested messages, and the registry's readers count indexes in that
// order.
namespace millrace::detail::proto {

using File = google::protobuf::FileDescriptorProto;

/// Parses a schema that is either a descriptor in base64 or the text of a .proto file. Throws `BadRecord`.
[[nodiscard]] std::shared_ptr<const File> file_in(const Schema& schema);

/// Returns the encoded path to `type` in the registry's copy of its file. `registered` fetches that copy, and is called
/// only if the copy's order can differ from protoc's.
[[nodiscard]] std::string path_to(const google::protobuf::Descriptor& type, const std::function<Schema()>& registered);

/// Removes the path from the front of `body`, and returns the message that the path leads to. `expected` is the type
/// that the caller reads. Throws `BadRecord`.
[[nodiscard]] const google::protobuf::DescriptorProto& follow_path(const File& file,
                                                                   const google::protobuf::Descriptor& expected,
                                                                   std::string_view& body);

}  // namespace millrace::detail::proto
