#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <boost/container_hash/hash.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

namespace compare {

/// The records that an engine should write. There are millions, so each is kept only as the hashes of its key and
/// value.
class Results {
 public:
  using Hashes = std::pair<std::uint64_t, std::uint64_t>;

  static std::uint64_t hash(std::string_view bytes) { return boost::hash_value(bytes); }

  void add(std::string_view key, std::string_view value) {
    all_.emplace_back(hash(key), hash(value));
    if (texts_.size() < most_texts) texts_.try_emplace(hash(key), key, value);
  }

  [[nodiscard]] const std::vector<Hashes>& all() const { return all_; }

  /// Returns the expected key and value for this key hash, as the end of an error message. The text is empty unless the
  /// key is among the first `most_texts`.
  [[nodiscard]] std::string example(std::uint64_t key) const {
    const auto found = texts_.find(key);
    return found == texts_.end() ? "" : "; the model has " + found->second.first + " = " + found->second.second;
  }

 private:
  static constexpr std::size_t most_texts = 50'000;

  std::vector<Hashes> all_;
  boost::unordered_flat_map<std::uint64_t, std::pair<std::string, std::string>> texts_;
};

}  // namespace compare
