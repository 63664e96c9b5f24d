#pragma once

#include <functional>
#include <memory>

#include <millrace/codec/schema/schema_format.hpp>

namespace millrace::detail::avro {

/// For Avro's object container files. `adopt` is given the file's schema, and returns what to put before each record. A
/// damaged block is one piece of damage, after which the file goes on with the next.
[[nodiscard]] std::unique_ptr<ContainerCutter> container_cutter(
    std::function<std::string(const std::string& schema)> adopt);

}  // namespace millrace::detail::avro
