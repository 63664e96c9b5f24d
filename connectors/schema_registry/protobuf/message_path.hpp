#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>

#include <millrace/connectors/schema_registry/registry.hpp>

// A record names its message by a path within the schema's file, as zigzag varints: their number, and then the place of
// the message among the file's, among that one's nested ones, and so on. The path [0] is a single 0.
//
// A map field adds a nested message for its entries. protoc puts that where the field is declared. A registry that
// keeps a file as text puts it after the other nested messages, and its readers count places in that order.
namespace millrace::detail::proto {

using File = google::protobuf::FileDescriptorProto;

/// Reads a descriptor in base64, or a file's text. Throws `BadRecord`.
[[nodiscard]] std::shared_ptr<const File> file_in(const Schema& schema);

/// The path in the registry's copy of the type's file. `registered` is called only if that can differ from protoc's.
[[nodiscard]] std::string path_to(const google::protobuf::Descriptor& type, const std::function<Schema()>& registered);

/// Takes the path off the body, and returns the message that it leads to. `expected` is the type that the caller reads.
/// Throws `BadRecord`.
[[nodiscard]] const google::protobuf::DescriptorProto& follow_path(const File& file,
                                                                   const google::protobuf::Descriptor& expected,
                                                                   std::string_view& body);

}  // namespace millrace::detail::proto
