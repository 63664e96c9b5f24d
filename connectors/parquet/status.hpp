#pragma once

#include <utility>

#include <arrow/result.h>
#include <parquet/exception.h>

/// Arrow reports some failures by results and others by exceptions. These functions turn the first kind into the
/// second.
namespace millrace::detail::columnar {

inline void check(arrow::Status status) {
  if (!status.ok()) throw parquet::ParquetStatusException(std::move(status));
}

template <class T>
T checked(arrow::Result<T> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

}  // namespace millrace::detail::columnar
