#pragma once

#include <functional>
#include <memory>

#include <millrace/codec/schema/schema_format.hpp>

namespace millrace::detail::avro {

/// Returns a cutter that splits an Avro object container file into records. `adopt` is given the file's schema, and
/// returns the prefix to put before each record. A damaged block is reported once, and reading continues with the next
/// block.
[[nodiscard]] std::unique_ptr<ContainerCutter> container_cutter(
    std::function<std::string(const std::string& schema)> adopt);

}  // namespace millrace::detail::avro
