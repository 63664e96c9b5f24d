#pragma once

#include <map>
#include <string>
#include <vector>

namespace millrace::detail {

/// Says how a store's bytes are to be read. Checkpoints keep it, and a program refuses state that was written under
/// another signature. So none of the texts here may ever change for an existing operator.
struct StoreSignature {
  /// The kind of store, such as `count` or `left-stream-join`.
  std::string kind;
  /// The types of its keys, as `signature` spells them.
  std::vector<std::string> keys;
  /// The types of its values, as `loose_signature` spells them.
  std::vector<std::string> values;
  /// Any settings that give the stored bytes their meaning, such as a window's size.
  std::map<std::string, std::string> parameters;

  friend bool operator==(const StoreSignature&, const StoreSignature&) = default;
};

}  // namespace millrace::detail
