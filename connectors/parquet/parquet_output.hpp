#pragma once

#include <memory>

#include <millrace/codec/schema/schema_format.hpp>
#include <millrace/connectors/files/file_output.hpp>

namespace millrace::detail::columnar {

/// See `ParquetLibrary::create`.
[[nodiscard]] std::unique_ptr<files::FileOutput> create_output(files::OutputFile& file, const TopicSchemas& topic,
                                                               bool is_table);

}  // namespace millrace::detail::columnar
