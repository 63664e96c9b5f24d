#pragma once

#include <functional>
#include <string>
#include <vector>

#include <millrace/app/cli/main.hpp>
#include <millrace/app/erasure/key_settings.hpp>
#include <millrace/connectors/keyring/keyring.hpp>

namespace millrace {

/// These work like the other overloads of `main`. Before any record is read, they also connect the keyring to the keys
/// that `--master-key-file` and `--key-topic` or `--key-file` name, unless it is connected already.
int main(const Program& program, const Keyring& keys, int argc, const char* const* argv);
int main(const Topology& topology, const Keyring& keys, int argc, const char* const* argv);

struct KeyringOptions {
  /// A file with 64 hexadecimal digits.
  std::string master_key_file;
  /// Set either `brokers` or `key_file`.
  std::string brokers;
  std::string key_topic = detail::default_key_topic;
  std::string key_file;
  /// librdkafka's settings, each as `KEY=VALUE`.
  std::vector<std::string> kafka;
  /// Settings whose values are secrets in files, each as `KEY=FILE`.
  std::vector<std::string> kafka_files;
  /// Returns a token for `sasl.mechanism=OAUTHBEARER`, as in `Program`.
  std::function<OAuthToken()> oauth_token;
  /// If this names a topic, a missing key topic is created, with as many replicas as that topic has.
  std::string create_like;
};

/// Returns a keyring for a program that does not call `main`, such as a producer or a `Service`. It has read all the
/// keys. Throws `Error`.
[[nodiscard]] Keyring connect_keyring(const KeyringOptions& options);

}  // namespace millrace
