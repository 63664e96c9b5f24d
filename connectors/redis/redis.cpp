#include <millrace/connectors/redis/redis.hpp>

#include <millrace/codec/json/json_writer.hpp>
#include <millrace/codec/text/columns.hpp>
#include <millrace/connectors/redis/client.hpp>

namespace millrace::detail::redis {
namespace {

// The script's first key is the hash of versions, and the other keys are the rows. Each row has two arguments: its
// version, and its JSON, which is empty for a delete. A version is microseconds since 1970, which Lua's numbers hold
// exactly.
constexpr const char* apply_script = R"(
for i = 2, #KEYS do
  local version, value = ARGV[2 * i - 3], ARGV[2 * i - 2]
  if tonumber(version) > tonumber(redis.call('HGET', KEYS[1], KEYS[i]) or 0) then
    if value == '' then redis.call('DEL', KEYS[i]) else redis.call('SET', KEYS[i], value) end
    redis.call('HSET', KEYS[1], KEYS[i], version)
  end
end
return 0)";

void append_escaped(std::string_view text, std::string_view special, std::string& out) {
  for (const char byte : text) {
    if (special.find(byte) != std::string_view::npos) out += '\\';
    out += byte;
  }
}

class RedisKeys final : public Destination {
 public:
  RedisKeys(const RedisOptions& options, const Type& key, const Type& value)
      : client_(options),
        prefix_(options.prefix),
        versions_(prefix_ + "#versions"),
        keys_(spread_columns(key, "key")),
        value_(value) {
    if (prefix_.empty()) throw SetupError("a read model in Redis needs a .prefix");
  }

  void write(std::span<const Change> changes) override {
    std::vector<std::string> arguments{apply_script, std::to_string(changes.size() + 1), versions_};
    for (const Change& change : changes) arguments.push_back(name_of(change.key));
    for (const Change& change : changes) {
      arguments.push_back(std::to_string(change.version));
      arguments.emplace_back();
      if (change.value != nullptr) append_json(value_, change.value, arguments.back());
    }
    client_.call("EVAL", arguments);
  }

  bool is_empty() override {
    std::string pattern;
    append_escaped(prefix_, R"(\*?[])", pattern);
    std::vector<std::string> reply{"0"};
    do {
      reply = client_.call("SCAN", {reply.at(0), "MATCH", pattern + ":*", "COUNT", "10000"});
    } while (reply.size() == 1 && reply.front() != "0");
    return reply.size() == 1 && client_.call("EXISTS", {versions_}).at(0) == "0";
  }

 private:
  // Timestamps contain a fixed number of colons, so they need no escaping.
  [[nodiscard]] std::string name_of(const void* key) const {
    std::string name = prefix_;
    for (const Column& part : keys_) {
      const bool is_plain = keys_.size() == 1 || part.type->kind == Kind::time;
      append_escaped(key_text(*part.type, part.in(key)), is_plain ? "" : R"(\:)", name += ':');
    }
    return name;
  }

  Client client_;
  std::string prefix_;
  std::string versions_;
  std::vector<Column> keys_;
  const Type& value_;
};

}  // namespace
}  // namespace millrace::detail::redis

millrace::AnyReadModel millrace::redis_keys(const RedisOptions& options) {
  return [options](const detail::Type& key, const detail::Type& value) {
    return std::make_shared<detail::redis::RedisKeys>(options, key, value);
  };
}
