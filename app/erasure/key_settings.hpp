#pragma once

#include <memory>
#include <string>

namespace millrace {

class Keyring;

namespace detail {

/// All programs that share sealed values need the same key topic, so its name does not depend on `--app-id`.
inline constexpr const char* default_key_topic = "millrace-keys";

/// The flags that say where the keys of sealed values are.
struct KeySettings {
  std::string master_key_file;
  std::string topic = default_key_topic;
  /// If it is set, it is used in place of the topic.
  std::string file;
  /// Null unless the program seals or opens values.
  std::shared_ptr<const Keyring> keyring;
};

}  // namespace detail
}  // namespace millrace
