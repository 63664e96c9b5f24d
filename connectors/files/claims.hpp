#pragma once

#include <string>
#include <vector>

#include <millrace/connectors/files/file_spec.hpp>

namespace millrace::detail::files {

/// Which files a replay reads and writes, under whatever names. Keeps it from writing over its own input, writing two
/// outputs to one file, or reading one pipe twice: each of these throws `SetupError`.
class Claims {
 public:
  /// Inputs come first.
  void read(const FileSpec& spec);
  void write(const FileSpec& spec);

 private:
  struct Claim {
    FileSpec spec;
    bool writes = false;
    /// A file's device and inode or, if there is no file yet, its path.
    std::string identity;
    bool is_pipe = false;
    /// Terminals, sockets and `/dev/null` lose nothing by being shared.
    bool is_shared = false;
  };

  static Claim identify(const FileSpec& spec, bool writes);

  std::vector<Claim> claims_;
};

}  // namespace millrace::detail::files
