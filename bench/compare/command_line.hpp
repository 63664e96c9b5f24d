// The command line and the `main` that all benchmark drivers share. CLI11 does the parsing, but it is slow to compile,
// so only command_line.cpp includes it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "setup.hpp"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace compare {

/// The options of a driver, or of one of its subcommands. Each option sets a variable, which must live until `parse`
/// returns. The help shows the variable's initial value as the default.
class CommandLine {
 public:
  using Variable = std::variant<int*, std::int64_t*, std::uint64_t*, double*, std::string*, std::filesystem::path*,
                                std::vector<std::int64_t>*, std::vector<std::string>*>;

  /// Refines an option that has been added. The calls can be chained.
  class Option {
   public:
    explicit Option(CLI::Option* option) : option_(option) {}

    /// Both bounds are included.
    Option& in_range(int least, int most);
    Option& in_range(double least, double most);
    Option& one_of(std::vector<std::string> choices);
    Option& comma_separated();
    /// Accepts an existing directory, or a path where nothing exists yet.
    Option& directory_or_new();
    Option& excludes(const Option& other);
    /// Makes the help show this text as the default.
    Option& show_default(const std::string& text);
    /// Leaves the option out of the help.
    Option& hidden();

   private:
    CLI::Option* option_;
  };

  CommandLine(CLI::App& app, int argc, char** argv) : app_(app), argc_(argc), argv_(argv) {}

  Option add_option(const std::string& name, Variable variable, const std::string& help = "");
  Option add_flag(const std::string& name, bool& variable, const std::string& help);
  /// Adds `--runs`.
  void add_runs(int& runs);
  /// Adds `--check`, and the hidden `--parse-only`, with which ./run validates the options before it starts anything
  /// slow. Every driver must call this, on each subcommand if it has any. Returns `--check`.
  Option add_modes(bool& check_only);
  /// Adds the hidden options through which ./run passes the broker, the scratch directory and the peers' commands.
  void add_setup(Setup& setup);
  /// If a driver has subcommands, the user must name exactly one.
  CommandLine add_subcommand(const std::string& name, const std::string& about);
  void set_footer(const std::string& text);

  /// Sets the variables and then calls `validate`, which may call `reject`. It returns only if the benchmark should
  /// run. After `--help`, `--parse-only` or a usage error, it throws an exception that `driver_main` turns into the
  /// exit status.
  void parse(const std::function<void()>& validate = [] {});
  /// Reports a usage error about this option.
  [[noreturn]] static void reject(const std::string& name, const std::string& reason);

  /// Whether the user gave this option.
  [[nodiscard]] bool has(const std::string& name) const;
  /// Whether the user named this subcommand.
  [[nodiscard]] bool was_chosen() const;

 private:
  CLI::App& app_;
  int argc_;
  char** argv_;
};

/// One benchmark program.
struct Driver {
  /// How a user starts the program, as the help shows it.
  const char* usage;
  const char* about;
  /// Adds the options, parses them and runs the benchmark.
  void (*run)(CommandLine& command_line);
};

/// Runs the driver and returns its exit status. If the benchmark throws, this prints the message and returns 1.
int driver_main(const Driver& driver, int argc, char** argv);

}  // namespace compare
