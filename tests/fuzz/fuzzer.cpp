// The entry points for libFuzzer. MILLRACE_FUZZ_TARGET names the target, whose seeds are written to the first directory
// on the command line. If the variable is not set, the program lists the targets.
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>

#include <millrace/core/log.hpp>

#include "fuzz/target.hpp"

namespace {
bool (*run_target)(std::string_view input) = nullptr;
}

// NOLINTNEXTLINE(readability-identifier-naming, readability-non-const-parameter): libFuzzer fixes the signature.
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  const char* name = std::getenv("MILLRACE_FUZZ_TARGET");
  for (const fuzz::Target& target : fuzz::targets()) {
    if (name == nullptr) std::cout << target.name << '\n';
    if (name == nullptr || target.name != name) continue;
    run_target = target.run;
    if (*count < 2 || !std::filesystem::is_directory((*arguments)[1])) continue;
    for (int number = 0; const std::string& seed : target.seeds())
      std::ofstream(std::filesystem::path((*arguments)[1]) / ("seed-" + std::to_string(++number))) << seed;
  }
  if (run_target == nullptr) std::exit(name == nullptr ? 0 : 2);
  static const millrace::detail::log::Redirect quiet([](auto, std::string_view) {});
  return 0;
}

// NOLINTNEXTLINE(readability-identifier-naming): as above.
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  run_target({bytes, size});
  return 0;
}
