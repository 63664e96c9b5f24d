#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <millrace/codec/schema/registry_options.hpp>
#include <millrace/codec/text/text_rules.hpp>
#include <millrace/connectors/kafka/client/kafka_settings.hpp>

namespace millrace {
class Keyring;
}

namespace millrace::detail::sql {

/// What a script must know about the command that runs it, and what its tables ask of that command. The defaults are
/// those of SQL within a C++ program, whose topology is built before its command line is read.
struct Deployment {
  enum class Outputs {
    topics,
    /// A replay that ends. Its outputs get only the final rows of a query whose rows change.
    files,
    /// The script is only described, so it may be meant for either.
    unknown,
  };

  Outputs outputs = Outputs::topics;
  /// Whether the command will follow the requests below.
  bool takes_requests = false;
  bool may_read_files = false;
  /// Whether a replay has `--from` or `--to`.
  bool has_range = false;
  /// The topics that `--input` has given Avro files.
  std::set<std::string> avro_inputs;
  TextOptions text;

  RegistryOptions registry;
  /// Returns the keyring, once a query needs it. If this is not set, SEAL and UNSEAL do not exist.
  std::function<Keyring()> keyring;

  // Requests

  /// The files that stand in for topics, as `[FORMAT:]FILE`.
  std::map<std::string, std::string> input_files;
  std::map<std::string, std::string> output_files;
  std::string brokers;
  std::string registry_url;
  std::optional<StartFrom> start_from;
};

}  // namespace millrace::detail::sql
