#pragma once

#include <map>
#include <string>

#include <millrace/connectors/files/file_spec.hpp>

namespace millrace::detail::files {

/// One file can be given to a replay twice under different names, through links or inherited descriptors. This class
/// records which files are read and written. It throws `SetupError` if the replay would overwrite its own input, write
/// two outputs to one file, read one pipe twice, or count a file twice in one topic.
class Claims {
 public:
  /// Call `read` for all inputs before the first `write`.
  void read(const FileSpec& spec);
  void write(const FileSpec& spec);

 private:
  struct Claim {
    FileSpec spec;
    bool writes = false;
    /// The file's device and inode or, if the file does not exist yet, its path.
    std::string identity;
    bool is_pipe = false;
    /// True for terminals, sockets and `/dev/null`, which can be shared without losing anything.
    bool is_shared = false;
  };

  static Claim identify(const FileSpec& spec, bool writes);

  /// By identity.
  std::multimap<std::string, Claim> claims_;
};

}  // namespace millrace::detail::files
