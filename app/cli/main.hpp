#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <variant>
#include <vector>

#include <millrace/core/oauth_token.hpp>
#include <millrace/dsl/topology.hpp>

namespace millrace {

/// A flag of the program's own. Like the built-in ones, it can also come from `MILLRACE_*` or a `--config` file.
struct Flag {
  /// With its dashes: `--min-total`.
  std::string name;
  /// Where its value goes. What is there already is the default. A `bool` is a flag without a value.
  std::variant<std::string*, int*, std::int64_t*, double*, Duration*, bool*> value;
  std::string help;
  bool required = false;
};

/// A program whose topology depends on its flags.
struct Program {
  /// The first line of `--help`.
  std::string about;
  std::vector<Flag> flags;
  /// Is called once the flags have their values. It may throw `SetupError`.
  std::function<void(Topology&)> build;
  /// Gives a token for `-X sasl.mechanism=OAUTHBEARER`. Each Kafka client calls it, on a thread of its own. What it
  /// throws is logged, and it is called again ten seconds later.
  std::function<OAuthToken()> oauth_token;
  /// The program's own, which `--version` prints before the library's.
  std::string version;
};

/// Runs the command on the command line, such as `run` or `replay`. It handles SIGINT and SIGTERM meanwhile, and
/// reports on standard error rather than throw.
///
/// Returns the exit status: 0 for success, 1 for a failed run, 2 for a wrong topology or setting, and 128 plus the
/// signal's number for an interrupted replay.
int main(const Program& program, int argc, const char* const* argv);
int main(const Topology& topology, int argc, const char* const* argv);

}  // namespace millrace
