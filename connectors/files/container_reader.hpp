#pragma once

#include <memory>

#include <millrace/connectors/files/input_file.hpp>
#include <millrace/engine/io/topics.hpp>

namespace millrace::detail::files {

/// Returns a reader of an Avro container file, which starts at the first record. `format` is the source's format.
/// Throws `SetupError` if that format cannot read Avro files.
[[nodiscard]] std::unique_ptr<Reader> container_reader(InputFile file, const SchemaFormat* format);

}  // namespace millrace::detail::files
