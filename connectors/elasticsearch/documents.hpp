#pragma once

#include <string>
#include <vector>

#include <millrace/codec/json/json_value.hpp>
#include <millrace/codec/text/columns.hpp>

namespace millrace::detail::elasticsearch {

/// Turns rows into documents.
class Documents {
 public:
  /// Throws `SetupError` if the types cannot form a document.
  Documents(const Type& key, const Type& value, std::string delimiter);

  /// Returns the id of a key's document. Different keys have different ids.
  [[nodiscard]] std::string id_of(const void* key) const;
  /// Returns a row as a JSON object on one line.
  [[nodiscard]] std::string source_of(const void* key, const void* value) const;
  /// Returns the mappings of an index that accepts every row.
  [[nodiscard]] Json mappings() const;

 private:
  const Type& key_;
  std::string delimiter_;
  std::vector<Column> id_parts_;
  bool has_readable_ids_;
  std::vector<Column> key_fields_;
  std::vector<Column> value_fields_;
};

}  // namespace millrace::detail::elasticsearch
