#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>

namespace millrace::detail {

/// Keeps other processes out of a state directory for as long as this object lives. The constructor creates the
/// directory if it is missing, and throws `Error` if another process holds the lock.
class DirectoryLock {
 public:
  explicit DirectoryLock(const std::filesystem::path& directory);

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

}  // namespace millrace::detail
