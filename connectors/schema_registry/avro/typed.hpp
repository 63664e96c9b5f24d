#pragma once

#include <functional>
#include <string>

#include <millrace/connectors/schema_registry/avro/binary.hpp>

// Converts between Avro and C++ types.
namespace millrace::detail::avro {

/// Returns the schema of a type. Throws `SetupError` if Avro cannot represent the type.
[[nodiscard]] Json derive(const Type& type, const std::string& name_space);

/// Appends a value. `node` is the parsed result of `derive` for the same type. Throws `Error` if the value does not
/// fit.
void write(const Node& node, const Type& type, const void* value, std::string& out);

/// Reads one value, and overwrites all of `into`. Safe from any thread.
using Reader = std::function<void(Input& in, void* into)>;

/// Works out once how to read data of the `writer` schema into `type`. `writer` must outlive the result. Throws
/// `BadRecord` if no value of that schema could be read. If only some values cannot be read, the reader throws when it
/// meets one of them.
[[nodiscard]] Reader resolve(const Node& writer, const Type& type);

}  // namespace millrace::detail::avro
