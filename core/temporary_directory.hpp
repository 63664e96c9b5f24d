#pragma once

#include <filesystem>

namespace millrace::detail {

/// Creates a private directory under `TMPDIR`, and removes it with all its contents on destruction. The constructor
/// throws `Error` if the directory cannot be created.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace millrace::detail
