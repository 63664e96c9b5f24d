#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <millrace/app/cli/settings.hpp>

namespace millrace::detail {

/// Calls `read`. If it throws a `SetupError`, the flag's name is put before the error's message.
template <class Read>
void with_flag_name(std::string_view flag, const Read& read) {
  try {
    read();
  } catch (const SetupError& error) {
    throw SetupError(fmt::format("{}: {}", flag, error.what()));
  }
}

/// One configuration file or environment should be able to serve all commands, so the parser must know the flags of
/// every command. This class adds them all to one CLI11 parser, each with its `MILLRACE_*` variable. The flags that the
/// present command does not take are hidden from --help, and are refused if they are on the command line itself.
class Flags {
 public:
  using Commands = std::vector<Command>;

  Flags(CLI::App& app, std::optional<Command> command) : app_(app), command_(command) {}

  /// Starts a group of flags under a heading of --help. If `accepted_by` is empty, all commands take the flags.
  Flags& group(std::string title, const Commands& accepted_by = {}) {
    applies_ = accepted_by.empty() || (command_ && std::ranges::count(accepted_by, *command_) > 0);
    title_ = applies_ ? std::move(title) : "";
    return *this;
  }

  template <class T>
  CLI::Option* value(const std::string& name, const std::string& type, T& target, const std::string& help) {
    return finish(parser_for(name).add_option(name, target, help)->type_name(type));
  }

  /// Adds a flag with a syntax of its own. `parse` turns the flag's text into the value for `target`.
  template <class T, class Parse>
  CLI::Option* parsed(const std::string& name, const std::string& type, T& target, Parse parse,
                      const std::string& help) {
    const std::function<void(const std::string&)> read = [name, &target,
                                                          parse = std::move(parse)](const std::string& given) {
      with_flag_name(name, [&] { target = parse(given); });
    };
    return finish(parser_for(name).add_option_function(name, read, help)->type_name(type));
  }

  /// Adds a flag for an enum. `names` must be in the order of the enumerators.
  template <class T>
  CLI::Option* choice(const std::string& name, T& target, const std::vector<std::string>& names,
                      const std::string& help) {
    const auto parse = [names](const std::string& given) {
      return static_cast<T>(std::ranges::find(names, given) - names.begin());
    };
    return parsed(name, "", target, parse, help)
        ->check(CLI::IsMember(names))
        ->default_str(names[static_cast<std::size_t>(target)]);
  }

  CLI::Option* list(const std::string& name, const std::string& type, std::vector<std::string>& target,
                    const std::string& help, bool several_at_once = false) {
    return value(name, type, target, help)->allow_extra_args(several_at_once);
  }

  CLI::Option* toggle(const std::string& name, bool& target, const std::string& help) {
    return finish(parser_for(name).add_flag(name, target, help));
  }

  /// Throws `SetupError` if one of the words is a flag that only other commands take.
  void refuse_misplaced(const std::vector<std::string>& words, std::string_view command) const {
    for (const std::string& word : words) {
      const std::string name = word.substr(0, word.find('='));
      if (std::ranges::count(inapplicable_, app_.get_option_no_throw(name)) > 0 && name.starts_with('-')) {
        throw SetupError(fmt::format("{} does not apply to '{}'", name, command));
      }
    }
  }

 private:
  // A later release of the library may add a flag whose name a program already uses. The program's flag then wins, and
  // the library's flag is added to a parser that never runs.
  CLI::App& parser_for(const std::string& name) { return app_.get_option_no_throw(name) == nullptr ? app_ : shadowed_; }

  CLI::Option* finish(CLI::Option* option) {
    std::string variable = "MILLRACE_" + option->get_single_name();
    std::ranges::transform(variable, variable.begin(), [](char c) { return c == '-' ? '_' : std::toupper(c); });
    if (!applies_) inapplicable_.push_back(option);
    return option->group(title_)->envname(variable);
  }

  CLI::App& app_;
  CLI::App shadowed_;
  std::optional<Command> command_;
  std::string title_;
  bool applies_ = true;
  std::vector<const CLI::Option*> inapplicable_;
};

}  // namespace millrace::detail
