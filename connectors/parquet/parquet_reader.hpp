#pragma once

#include <memory>

#include <millrace/connectors/files/file_spec.hpp>
#include <millrace/engine/io/topics.hpp>

namespace millrace::detail::columnar {

/// See `ParquetLibrary::open`. A record's offset is the number of its row in the file.
[[nodiscard]] std::unique_ptr<Reader> open_reader(const files::FileSpec& file, const ReadRequest& request,
                                                  const TextRules& rules, std::size_t memory);

}  // namespace millrace::detail::columnar
