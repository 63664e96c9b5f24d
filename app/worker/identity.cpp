#include <millrace/app/worker/identity.hpp>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <random>

#include <fmt/format.h>

#include <millrace/core/error.hpp>

namespace millrace::detail {
namespace {

bool is_identity(const std::string& name) {
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '_' || c == '-'; };
  return !name.empty() && name.size() <= 200 && std::ranges::all_of(name, allowed);
}

}  // namespace

std::string worker_identity(const std::string& instance_id, const std::filesystem::path& directory) {
  if (is_identity(instance_id)) return instance_id;
  if (!instance_id.empty()) throw SetupError("--instance-id takes up to 200 letters, digits, '.', '_' and '-'");

  const std::filesystem::path path = directory / "identity";
  std::string name;
  std::ifstream(path) >> name;
  if (is_identity(name)) return name;
  std::random_device random;
  name = fmt::format("{:08x}{:08x}", random(), random());
  if (!(std::ofstream(path) << name << '\n' << std::flush)) {
    throw SystemFault(fmt::format("cannot write {}: {}", path.string(), std::strerror(errno)));
  }
  return name;
}

}  // namespace millrace::detail
