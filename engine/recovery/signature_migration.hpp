#pragma once

#include <string_view>

#include <millrace/engine/graph/store_description.hpp>

namespace millrace::detail {

/// Checkpoints of formats 1 to 3 have each store's signature as an English sentence. This returns the signature that
/// the same store has now. Text of any other shape gives a signature that equals no store's.
[[nodiscard]] StoreSignature signature_from_sentence(std::string_view sentence);

}  // namespace millrace::detail
