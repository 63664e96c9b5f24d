#include <millrace/core/temporary_directory.hpp>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include <fmt/format.h>

#include <millrace/core/error.hpp>

namespace millrace::detail {

TemporaryDirectory::TemporaryDirectory() {
  std::string name = std::filesystem::temp_directory_path() / "millrace-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) {
    throw Error(fmt::format("cannot create {}: {}; set TMPDIR to a writable directory", name, std::strerror(errno)));
  }
  path_ = name;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace millrace::detail
