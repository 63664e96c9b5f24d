#include <millrace/core/open_files.hpp>

#include <cerrno>
#include <system_error>

#include <sys/resource.h>

namespace millrace::detail {

void raise_open_file_limit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur == limit.rlim_max) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);  // If this is refused, the old limit may still be enough.
}

// RocksDB and librdkafka report the cause only as text.
std::string open_file_advice(std::string_view failure) {
  const auto names = [&](int cause) {
    return failure.find(std::generic_category().message(cause)) != std::string_view::npos;
  };
  if (names(ENFILE)) return "The machine has run out of file descriptors. Raise fs.file-max, and run again";
  rlimit limit{};
  if (!names(EMFILE) || ::getrlimit(RLIMIT_NOFILE, &limit) != 0) return {};
  return "The process has run out of file descriptors: its limit of open files is " + std::to_string(limit.rlim_cur) +
         ". Raise the hard limit (ulimit -Hn, or LimitNOFILE in systemd), and run again";
}

}  // namespace millrace::detail
