#include <millrace/connectors/kafka/admin/topic_config.hpp>

#include <charconv>

namespace millrace::detail::kafka {

std::optional<std::int64_t> limit_in(const Properties& config, const std::string& key) {
  // As milliseconds this is 35,000 years, and as bytes it is a pebibyte.
  constexpr std::int64_t out_of_reach = std::int64_t{1} << 50;
  const auto found = config.find(key);
  if (found == config.end()) return std::nullopt;
  const std::string& text = found->second;
  std::int64_t limit = -1;
  std::from_chars(text.data(), text.data() + text.size(), limit);
  return limit >= 0 && limit < out_of_reach ? std::optional(limit) : std::nullopt;
}

Duration tombstone_life(const Properties& config) {
  const std::string key = "delete.retention.ms";
  if (const std::optional<std::int64_t> limit = limit_in(config, key)) return Duration(*limit);
  const bool is_number = config.contains(key) && config.at(key).find_first_of("0123456789") != std::string::npos;
  return is_number ? never : Duration(std::chrono::days(1));
}

bool is_compacted(const Properties& config) {
  const auto policy = config.find("cleanup.policy");
  return policy != config.end() && policy->second.find("compact") != std::string::npos;
}

Properties required_config(bool is_changelog) {
  if (is_changelog) return {{"cleanup.policy", "compact"}};
  return {{"cleanup.policy", "delete"}, {"retention.ms", "-1"}, {"retention.bytes", "-1"}};
}

std::optional<std::string> unsafe_setting(const Properties& config, bool is_changelog) {
  constexpr const char* key = "cleanup.policy";
  const Properties policy = config.contains(key) ? config : required_config(is_changelog);
  if (is_compacted(policy) != is_changelog) return key;
  if (policy.at(key).find("delete") == std::string::npos) return std::nullopt;
  for (const char* retention : {"retention.bytes", "retention.ms"}) {
    if (limit_in(config, retention)) return is_changelog ? key : retention;
  }
  return std::nullopt;
}

}  // namespace millrace::detail::kafka
