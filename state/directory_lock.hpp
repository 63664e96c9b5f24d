#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>

namespace millrace::detail {

/// Creates a state directory if need be and keeps other processes out of it. Throws `Error` if one has it.
class DirectoryLock {
 public:
  explicit DirectoryLock(const std::filesystem::path& directory);

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

}  // namespace millrace::detail
