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

/// A group of parsers to fuzz. Any exception that escapes from `run` is a bug in them.
struct Target {
  std::string_view name;
  /// Returns whether some parser accepted the input.
  bool (*run)(std::string_view input);
  /// Returns valid inputs from which the fuzzer starts.
  Seeds (*seeds)();
};

extern const Target json, events, text, requests, files, stored, state_file, avro, containers, kafka_responses,
    kafka_batches, sql;

inline std::vector<Target> targets() {
  return {json,       events, text,       requests,        files,         stored,
          state_file, avro,   containers, kafka_responses, kafka_batches, sql};
}

inline void require(bool holds, std::source_location place = std::source_location::current()) {
  if (!holds) throw std::logic_error(std::string(place.file_name()) + ':' + std::to_string(place.line()) + " is false");
}

/// Returns false if `parse` throws a `Refusal`, which is its documented way to refuse an input. Other exceptions
/// escape.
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

/// Runs `work`, which must not fail. An error is rethrown as another type, so that an enclosing `accepts` cannot take
/// it for a refusal.
inline void succeeds(const std::function<void()>& work) {
  try {
    work();
  } catch (const millrace::Error& error) {
    throw std::logic_error(error.what());
  }
}

/// Removes and returns the input up to the first `separator`. It returns a copy, so that a sanitizer can detect a read
/// past the end.
inline std::vector<char> take_until(char separator, std::string_view& input) {
  const std::string_view taken = input.substr(0, input.find(separator));
  input.remove_prefix(std::min(input.size(), taken.size() + 1));
  return {taken.begin(), taken.end()};
}

inline std::string_view view(const std::vector<char>& bytes) { return {bytes.data(), bytes.size()}; }

/// Removes the input's first byte, and uses it to choose one of `count` things. `a` chooses the first, `b` the second.
inline std::size_t take_choice(std::size_t count, std::string_view& input) {
  if (input.empty()) return 0;
  const auto choice = static_cast<unsigned char>(input.front() - 'a');
  input.remove_prefix(1);
  return choice % count;
}

}  // namespace fuzz
