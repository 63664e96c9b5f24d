#include "command_line.hpp"

#include <cstdio>
#include <utility>

#include <CLI/CLI.hpp>

namespace compare {

CommandLine::Option& CommandLine::Option::in_range(int least, int most) {
  option_->check(CLI::Range(least, most));
  return *this;
}

CommandLine::Option& CommandLine::Option::in_range(double least, double most) {
  option_->check(CLI::Range(least, most));
  return *this;
}

CommandLine::Option& CommandLine::Option::one_of(std::vector<std::string> choices) {
  option_->check(CLI::IsMember(std::move(choices)));
  return *this;
}

CommandLine::Option& CommandLine::Option::comma_separated() {
  option_->delimiter(',');
  return *this;
}

CommandLine::Option& CommandLine::Option::directory_or_new() {
  option_->check((CLI::ExistingDirectory | CLI::NonexistentPath).description(""));
  return *this;
}

CommandLine::Option& CommandLine::Option::excludes(const Option& other) {
  option_->excludes(other.option_);
  return *this;
}

CommandLine::Option& CommandLine::Option::show_default(const std::string& text) {
  option_->default_str(text);
  return *this;
}

CommandLine::Option& CommandLine::Option::hidden() {
  option_->group("");
  return *this;
}

CommandLine::Option CommandLine::add_option(const std::string& name, Variable variable, const std::string& help) {
  return Option(std::visit([&](auto* target) { return app_.add_option(name, *target, help); }, variable));
}

CommandLine::Option CommandLine::add_flag(const std::string& name, bool& variable, const std::string& help) {
  return Option(app_.add_flag(name, variable, help));
}

void CommandLine::add_runs(int& runs) {
  add_option("--runs", &runs, "How many times to measure each").in_range(1, 100);
}

CommandLine::Option CommandLine::add_modes(bool& check_only) {
  app_.add_flag("--parse-only")->group("");
  return add_flag("--check", check_only, "Only check the results, on a tiny input");
}

void CommandLine::add_setup(Setup& setup) {
  add_option("--brokers", &setup.brokers).hidden();
  add_option("--secure-address", &setup.secure_listener.address).hidden();
  add_option("--secure-authority", &setup.secure_listener.authority).hidden();
  add_option("--secure-user", &setup.secure_listener.user).hidden();
  add_option("--secure-password", &setup.secure_listener.password).hidden();
  add_option("--broker-pid", &setup.broker_pid).hidden();
  add_option("--proxied-port", &setup.proxied_port).hidden();
  add_option("--proxy-port", &setup.proxy_port).hidden();
  add_option("--directory", &setup.directory).hidden();
  add_option("--kafka-streams-command", &setup.kafka_streams_command).hidden();
  add_option("--flink-command", &setup.flink_command).hidden();
}

CommandLine CommandLine::add_subcommand(const std::string& name, const std::string& about) {
  app_.require_subcommand(1);
  return {*app_.add_subcommand(name, about), argc_, argv_};
}

void CommandLine::set_footer(const std::string& text) { app_.footer(text); }

// CLI11's RuntimeError carries an exit status, and nothing is printed for it.
void CommandLine::parse(const std::function<void()>& validate) {
  try {
    app_.parse(argc_, argv_);
    validate();
  } catch (const CLI::ParseError& error) {
    throw CLI::RuntimeError(app_.exit(error));
  }
  const std::vector<CLI::App*> chosen = app_.get_subcommands();
  const CLI::App& command = chosen.empty() ? app_ : *chosen.front();
  if (command.count("--parse-only") > 0) throw CLI::RuntimeError(0);
}

void CommandLine::reject(const std::string& name, const std::string& reason) {
  throw CLI::ValidationError(name, reason);
}

bool CommandLine::has(const std::string& name) const { return app_.count(name) > 0; }

bool CommandLine::was_chosen() const { return app_.parsed(); }

int driver_main(const Driver& driver, int argc, char** argv) {
  try {
    CLI::App app(driver.about, driver.usage);
    app.option_defaults()->always_capture_default();
    CommandLine command_line(app, argc, argv);
    driver.run(command_line);
    return 0;
  } catch (const CLI::RuntimeError& early_exit) {
    return early_exit.get_exit_code();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "failed: %s\n", error.what());
    return 1;
  }
}

}  // namespace compare
