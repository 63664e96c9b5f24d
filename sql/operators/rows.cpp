#include <millrace/sql/operators/rows.hpp>

#include <boost/hash2/sha2.hpp>

#include <millrace/engine/shuffle/repartition.hpp>

namespace millrace::detail::sql {

Edge KeyedRows::partitioned(Graph& graph, const std::string& name) const {
  return add_repartition(graph, edge, {name, row_objects(keys), row_objects(values)});
}

// No packed row starts with the byte that marks a digest.
void append_row_identity(std::string_view packed, std::string& key) {
  constexpr std::size_t longest_inline = 256;
  if (packed.size() <= longest_inline) return void(key += packed);
  boost::hash2::sha2_256 hash;
  hash.update(packed.data(), packed.size());
  const auto digest = hash.result();
  key.append(1, '\xff').append(digest.begin(), digest.end());
}

void append_sort_keys(const std::vector<SortKey>& keys, const Value* row, std::string& out) {
  for (const SortKey& key : keys) {
    const std::size_t start = out.size();
    append_value_key(key.type, row[key.cell], out);
    if (!key.nulls_first) out[start] ^= 1;
    for (std::size_t at = start + 1; key.is_descending && at < out.size(); ++at) out[at] = static_cast<char>(~out[at]);
  }
}

std::vector<DataType> without_weight(std::vector<DataType> types) {
  types.pop_back();
  return types;
}

}  // namespace millrace::detail::sql
