#include <millrace/connectors/files/output_file.hpp>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <millrace/core/error.hpp>

namespace millrace::detail::files {
namespace {

constexpr std::size_t buffer_bytes = std::size_t{64} << 10;

/// A `write` that reports a closed pipe as EPIPE and does not end the process, however the program handles SIGPIPE.
ssize_t write_without_signal(int descriptor, std::string_view bytes) {
  sigset_t pipe_signal;
  sigset_t before;
  ::sigemptyset(&pipe_signal);
  ::sigaddset(&pipe_signal, SIGPIPE);
  ::pthread_sigmask(SIG_BLOCK, &pipe_signal, &before);
  const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
  const int cause = errno;
  // A pipe that closes in the middle of a write raises the signal too.
  const timespec no_wait{};
  if (count != std::ssize(bytes)) ::sigtimedwait(&pipe_signal, nullptr, &no_wait);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  errno = cause;
  return count;
}

[[noreturn]] void refuse(const FileSpec& spec, int cause) {
  std::string_view advice = "choose a place that you can write to";
  if (cause == ENOENT) advice = "create its directory first";
  if (cause == EISDIR) advice = "name a file in it";
  throw SetupError(
      fmt::format("cannot write {}: {}; {}", spec.described(FileSpec::Use::output), std::strerror(cause), advice));
}

}  // namespace

std::filesystem::path resolve_links(const std::filesystem::path& path) {
  constexpr int most_links = 40;
  std::error_code error;
  std::filesystem::path reached = std::filesystem::absolute(path, error);
  for (int links = 0; links < most_links && std::filesystem::is_symlink(reached, error); ++links) {
    reached = reached.parent_path() / std::filesystem::read_symlink(reached, error);
  }
  const std::filesystem::path folder = std::filesystem::canonical(reached.parent_path(), error);
  return error ? reached : folder / reached.filename();
}

OutputFile::OutputFile(const FileSpec& spec) : name_(spec.name) {
  struct stat status{};
  if (spec.inherited) {
    file_.reset(::fcntl(*spec.inherited, F_DUPFD_CLOEXEC, 3));
    if (file_ && (::fcntl(file_.get(), F_GETFL) & O_ACCMODE) == O_RDONLY) refuse(spec, EBADF);
  } else if (::stat(spec.path.c_str(), &status) != 0) {
    if (errno != ENOENT) refuse(spec, errno);
    create_partial(spec);
  } else if (S_ISREG(status.st_mode)) {
    if (::access(spec.path.c_str(), W_OK) != 0) refuse(spec, errno);
    create_partial(spec);
    if (file_) ::fchmod(file_.get(), status.st_mode & 0777);
  } else {
    file_.reset(::open(spec.path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY));
  }
  if (!file_) refuse(spec, errno);
  if (spec.compression != Compression::none) compressor_ = compressor(spec.compression);
  is_terminal_ = ::isatty(file_.get()) == 1;
}

void OutputFile::create_partial(const FileSpec& spec) {
  // Leaves room for the suffix in a name of 255 bytes.
  constexpr std::size_t longest_stem = 220;
  target_ = resolve_links(spec.path);
  const std::string stem = target_.filename().native().substr(0, longest_stem);
  for (std::int64_t number = ::getpid(); !file_; ++number) {
    partial_ = target_.parent_path() / fmt::format("{}.{}.partial", stem, number);
    file_.reset(::open(partial_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!file_ && errno != EEXIST) refuse(spec, errno);
  }
}

OutputFile::~OutputFile() {
  if (!partial_.empty()) ::unlink(partial_.c_str());
  if (in_place() && file_) send();
}

void OutputFile::end_line() {
  buffer_.push_back('\n');
  whole_ = buffer_.size();
  has_lines_ = true;
  if (whole_ >= buffer_bytes || is_terminal_) flush();
}

void OutputFile::write(std::string_view bytes) {
  whole_ = buffer_.append(bytes).size();
  if (whole_ >= buffer_bytes) flush();
}

int OutputFile::send(bool is_last) {
  std::string_view rest(buffer_.data(), whole_);
  if (!compressor_) send_bytes(rest);
  while (compressor_ && (is_last ? !compressor_->is_complete() : !rest.empty())) {
    std::array<char, buffer_bytes> compressed;
    std::span<char> room = compressed;
    compressor_->convert(rest, room, is_last);
    send_bytes({compressed.data(), room.data()});
  }
  buffer_.clear();
  whole_ = 0;
  return failure_;
}

void OutputFile::send_bytes(std::string_view bytes) {
  while (!bytes.empty() && failure_ == 0) {
    if (const ssize_t count = write_without_signal(file_.get(), bytes); count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EAGAIN) {
      pollfd watched{.fd = file_.get(), .events = POLLOUT};
      ::poll(&watched, 1, -1);
    } else if (errno != EINTR) {
      failure_ = errno;
    }
  }
}

void OutputFile::flush() {
  if (const int cause = send(); cause != 0) fail(cause);
}

void OutputFile::close() {
  if (const int cause = send(true); cause != 0) fail(cause);
  // Without this, a power cut after the rename could leave a short file under the final name.
  if (!in_place() && ::fdatasync(file_.get()) != 0 && errno != EINVAL) fail(errno);
  // A write may be reported as failed only now, and `reset` would ignore that.
  const int descriptor = file_.get();
  file_.release();
  if (::close(descriptor) != 0) fail(errno);
}

void OutputFile::publish() {
  if (in_place()) return;
  if (::rename(partial_.c_str(), target_.c_str()) != 0) fail(errno);
  partial_.clear();
}

void OutputFile::fail(int cause) const {
  if (cause == EPIPE) throw SystemFault(fmt::format("cannot write {}: whatever reads it has closed the pipe", name_));
  const bool full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
  throw SystemFault(fmt::format("cannot write {}: {}{}", name_, std::strerror(cause),
                                full ? "; make room, or write it somewhere else" : ""));
}

}  // namespace millrace::detail::files
