#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <variant>
#include <vector>

#include <millrace/core/oauth_token.hpp>
#include <millrace/dsl/topology.hpp>

namespace millrace {
namespace detail {
struct Settings;
}

/// A flag that a program adds to the built-in ones. Like them, it can also be set by a `MILLRACE_*` variable or in a
/// `--config` file.
struct Flag {
  /// The name with its dashes, such as `--min-total`.
  std::string name;
  /// The variable that receives the value. Its initial value is the default. A `bool` makes a flag that takes no value.
  std::variant<std::string*, int*, std::int64_t*, double*, Duration*, bool*> value;
  std::string help;
  bool required = false;
};

/// A topology that depends on flags cannot be built before the command line has been read. Such a program passes this
/// description to `main`, which reads the flags and then has the topology built.
struct Program {
  /// The first line of `--help`.
  std::string about;
  std::vector<Flag> flags;
  /// Builds the topology. It is called after the flags have received their values, and may throw `SetupError`.
  std::function<void(Topology&)> build;
  /// Returns a token for `-X sasl.mechanism=OAUTHBEARER`. Each Kafka client calls the function on a thread of its own.
  /// If the function throws, the error is logged, and the function is called again ten seconds later.
  std::function<OAuthToken()> oauth_token;
  /// The program's version, which `--version` prints before the library's.
  std::string version;
  /// For the library's own use. It is called once the flags have been read, and may add to the settings.
  std::function<void(detail::Settings&)> prepare;
};

/// Runs the command that the command line names, such as `run` or `replay`, and handles SIGINT and SIGTERM while it
/// runs. Errors are printed on standard error and are not thrown.
///
/// Returns the exit status: 0 for success, 1 for a failed run, 2 for a wrong topology or setting, and 128 plus the
/// signal's number for an interrupted replay.
int main(const Program& program, int argc, const char* const* argv);
int main(const Topology& topology, int argc, const char* const* argv);

}  // namespace millrace
