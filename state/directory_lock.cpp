#include <millrace/state/directory_lock.hpp>

#include <cerrno>
#include <cstring>

#include <fmt/format.h>
#include <sys/file.h>

#include <millrace/core/error.hpp>

namespace millrace::detail {

DirectoryLock::DirectoryLock(const std::filesystem::path& directory) : file_(nullptr, &std::fclose) {
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  if (!error) file_.reset(std::fopen((directory / "lock").c_str(), "ae"));
  if (!file_) {
    throw Error(fmt::format("cannot write to the state directory {}: {}; choose another with --state-dir",
                            directory.string(), error ? error.message() : std::strerror(errno)));
  }
  if (::flock(::fileno(file_.get()), LOCK_EX | LOCK_NB) != 0) {
    throw Error(
        fmt::format("the state directory {} is in use by another process; stop that one first", directory.string()));
  }
}

}  // namespace millrace::detail
