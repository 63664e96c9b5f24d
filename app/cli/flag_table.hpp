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

/// One flat parser knows every flag, so that one file or environment serves all commands. The flags of other commands
/// are hidden from --help, and refused on the command line itself.
class Flags {
 public:
  using Commands = std::vector<Command>;

  Flags(CLI::App& app, std::optional<Command> command) : app_(app), command_(command) {}

  /// Starts a group of flags, for these commands or, with none, for all.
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

  void refuse_misplaced(const std::vector<std::string>& words, std::string_view command) const {
    for (const std::string& word : words) {
      const std::string name = word.substr(0, word.find('='));
      if (std::ranges::count(inapplicable_, app_.get_option_no_throw(name)) > 0 && name.starts_with('-')) {
        throw SetupError(fmt::format("{} does not apply to '{}'", name, command));
      }
    }
  }

 private:
  // A program's own flag keeps its name when a later release has a flag of that name too.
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
