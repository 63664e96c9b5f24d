#include <millrace/app/cli/invocation.hpp>

#include <algorithm>
#include <array>
#include <cctype>

namespace millrace::detail {
namespace {

std::string quoted_for_shell(std::string_view word) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("-_./:=,@+").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  return quoted + "'";
}

// Any setting may hold a secret, if only by mistake. So values are hidden unless the setting is known to be harmless.
bool is_harmless(std::string_view name) {
  constexpr std::array ends{".protocol", ".mechanism", ".mechanisms", ".location", ".ms", ".bytes", ".kbytes", ".id"};
  return std::ranges::any_of(ends, [&](const char* end) { return name.ends_with(end); });
}

}  // namespace

std::string show_invocation(std::string_view program, std::span<const std::string> words) {
  std::string line = quoted_for_shell(program);
  bool after_kafka_flag = false;
  for (std::string word : words) {
    constexpr std::string_view joined = "--kafka=";
    const bool is_setting = after_kafka_flag || word.starts_with("-X") || word.starts_with(joined);
    after_kafka_flag = word == "-X" || word == "--kafka";
    const std::size_t equals = word.find('=', word.starts_with(joined) ? joined.size() : 0);
    if (is_setting && equals != std::string::npos && !is_harmless(std::string_view(word).substr(0, equals))) {
      word.replace(equals + 1, std::string::npos, "...");
    }
    line += ' ' + quoted_for_shell(word);
  }
  return line;
}

}  // namespace millrace::detail
