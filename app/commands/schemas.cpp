#include <algorithm>
#include <fstream>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/app/cluster/schema_uses.hpp>
#include <millrace/app/commands/commands.hpp>

namespace millrace::detail {
namespace {

// If the program both reads and writes the subject, the schema that it writes is returned.
SchemaUse use_named(const std::vector<SchemaUse>& uses, const std::string& subject) {
  const SchemaUse* found = nullptr;
  std::vector<std::string> subjects;
  for (const SchemaUse& use : uses) {
    if (subjects.emplace_back(use.subject) == subject && (found == nullptr || use.writes)) found = &use;
  }
  if (found != nullptr) return *found;
  throw SetupError(fmt::format("this program has no subject '{}'; it has: {}", subject, fmt::join(subjects, ", ")));
}

std::vector<std::string> faults_against_file(const SchemaUse& use, const std::string& path, Compatibility level) {
  std::ostringstream text;
  if (!(text << std::ifstream(path).rdbuf()))
    throw SetupError(fmt::format("--against: {} cannot be read, or is empty", path));
  try {
    return use.format->faults_against(text.str(), level);
  } catch (const BadRecord& bad) {
    throw SetupError(fmt::format("--against {}: {}", path, bad.what()));
  }
}

// Returns true if there are no faults.
bool print_faults(const SchemaUse& use, const std::string& other, const std::vector<std::string>& faults) {
  fmt::print("{} {} {}\n", use.subject, faults.empty() ? "agrees with" : "does not agree with", other);
  for (const std::string& fault : faults) fmt::print("  {}\n", fault);
  return faults.empty();
}

}  // namespace

void schemas(const Plan& plan, const Settings& settings) {
  std::vector<SchemaUse> uses = schema_uses(plan);
  std::erase_if(uses, [](const SchemaUse& use) { return use.format->shown_schema().empty(); });
  if (!settings.schemas.subject.empty() && !settings.schemas.against.empty())
    throw SetupError("--subject only prints a schema, so --against would check nothing; drop one of them");
  if (!settings.schemas.subject.empty())
    return fmt::print("{}\n", use_named(uses, settings.schemas.subject).format->shown_schema());
  if (uses.empty()) throw SetupError("none of this program's codecs has a schema");

  bool agree = true;
  for (const std::string& given : settings.schemas.against) {
    const std::size_t equals = given.find('=');
    if (equals == std::string::npos) throw SetupError(fmt::format("--against '{}' is not SUBJECT=FILE", given));
    const SchemaUse use = use_named(uses, given.substr(0, equals));
    agree &= print_faults(use, given.substr(equals + 1),
                          faults_against_file(use, given.substr(equals + 1), settings.schemas.level));
  }
  for (const SchemaUse& use : uses) {
    if (!settings.registry.url.empty()) {
      use.format->connect(settings.registry);
      agree &= print_faults(use, "the registry", use.format->faults_in_registry(use.subject, use.writes));
    } else if (settings.schemas.against.empty()) {
      fmt::print("{}, which it {}:\n{}\n\n", use.subject, use.writes ? "writes" : "reads", use.format->shown_schema());
    }
  }
  if (!agree) throw Error("a schema is incompatible");
}

}  // namespace millrace::detail
