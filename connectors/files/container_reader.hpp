#pragma once

#include <memory>

#include <millrace/connectors/files/input_file.hpp>
#include <millrace/engine/io/topics.hpp>

namespace millrace::detail::files {

/// Reads an Avro file from its start, for a source with this format. Throws `SetupError` if that cannot read one.
[[nodiscard]] std::unique_ptr<Reader> container_reader(InputFile file, const SchemaFormat* format);

}  // namespace millrace::detail::files
