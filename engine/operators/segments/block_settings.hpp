#pragma once

#include <cstddef>

namespace millrace::detail {

/// Every entry of a store costs an allocation, a changelog record and later a tombstone. So some operators pack many
/// records into one entry, which is called a block.
struct BlockSettings {
  /// A block is ended once it has grown past this.
  std::size_t block_bytes = std::size_t{16} << 10;
};

}  // namespace millrace::detail
