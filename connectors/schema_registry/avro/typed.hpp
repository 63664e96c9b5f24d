#pragma once

#include <functional>
#include <string>

#include <millrace/connectors/schema_registry/avro/binary.hpp>

// Avro and C++ types.
namespace millrace::detail::avro {

/// The schema of a type. Throws `SetupError` if Avro cannot hold it.
[[nodiscard]] Json derive(const Type& type, const std::string& name_space);

/// `node` is the parsed schema that `derive` gives. Throws `Error` for a value that does not fit.
void write(const Node& node, const Type& type, const void* value, std::string& out);

/// Overwrites all of `into`. Safe from any thread.
using Reader = std::function<void(Input& in, void* into)>;

/// Works out once how to read what was written under `writer`, which must outlive the result. Throws `BadRecord` if no
/// value of it could be read; one that only some cannot is refused when such a value comes.
[[nodiscard]] Reader resolve(const Node& writer, const Type& type);

}  // namespace millrace::detail::avro
