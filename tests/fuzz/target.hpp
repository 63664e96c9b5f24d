#pragma once

#include <functional>
#include <source_location>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <millrace/core/error.hpp>

namespace fuzz {

using Seeds = std::vector<std::string>;

/// A group of parsers. Any exception from `run` is a fault in them.
struct Target {
  std::string_view name;
  /// Returns whether some parser accepted the input.
  bool (*run)(std::string_view input);
  /// Inputs that are accepted, for the fuzzer to start from.
  Seeds (*seeds)();
};

extern const Target json, events, text, requests, files, stored, state_file, avro, containers;

inline std::vector<Target> targets() {
  return {json, events, text, requests, files, stored, state_file, avro, containers};
}

inline void require(bool holds, std::source_location place = std::source_location::current()) {
  if (!holds) throw std::logic_error(std::string(place.file_name()) + ':' + std::to_string(place.line()) + " is false");
}

/// False if `parse` refuses its input in the way that its contract names.
template <class Refusal = millrace::BadRecord>
bool accepts(const std::function<void()>& parse) {
  try {
    parse();
    return true;
  } catch (const Refusal& refusal) {
    require(*refusal.what() != '\0');
    return false;
  }
}

/// For what must not fail within an `accepts`.
inline void succeeds(const std::function<void()>& work) {
  try {
    work();
  } catch (const millrace::Error& error) {
    throw std::logic_error(error.what());
  }
}

/// Takes what comes before the first `separator` off the input. The copy lets a sanitizer see a read past its end.
inline std::vector<char> take_until(char separator, std::string_view& input) {
  const std::string_view taken = input.substr(0, input.find(separator));
  input.remove_prefix(std::min(input.size(), taken.size() + 1));
  return {taken.begin(), taken.end()};
}

inline std::string_view view(const std::vector<char>& bytes) { return {bytes.data(), bytes.size()}; }

/// Takes the first byte off the input, to choose one of `count` things. `a` chooses the first, `b` the second.
inline std::size_t take_choice(std::size_t count, std::string_view& input) {
  if (input.empty()) return 0;
  const auto choice = static_cast<unsigned char>(input.front() - 'a');
  input.remove_prefix(1);
  return choice % count;
}

}  // namespace fuzz
