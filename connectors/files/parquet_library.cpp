#include <millrace/connectors/files/parquet_library.hpp>

#include <dlfcn.h>
#include <fmt/format.h>

#include <millrace/core/version.hpp>

namespace millrace::detail::files {

// A program that links millrace::parquet finds the library by its name. The ready-made programs have it beside them.
const ParquetLibrary& parquet_library(const FileSpec& file) {
  std::string cause;
  for (const char* name : {"libmillrace_parquet.so", "$ORIGIN/../lib/libmillrace_parquet.so"}) {
    void* const library = ::dlopen(name, RTLD_LAZY);
    void* const entry = library != nullptr ? ::dlsym(library, "millrace_parquet_library") : nullptr;
    cause = entry != nullptr ? "it is of another version" : ::dlerror();
    if (entry == nullptr) continue;
    const auto get = reinterpret_cast<decltype(&millrace_parquet_library)>(entry);
    if (const ParquetLibrary* found = get(std::string(library_version).c_str())) return *found;
  }
  throw SetupError(fmt::format(
      "{} is Parquet, which needs an optional component. Build that with `./run build`, or link your own program with "
      "millrace::parquet. ({})",
      file.name, cause));
}

}  // namespace millrace::detail::files
