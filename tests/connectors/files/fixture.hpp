#pragma once

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include <boost/scope/unique_fd.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <unistd.h>

#include <millrace/connectors/files/file_topics.hpp>
#include <millrace/core/error.hpp>
#include <millrace/core/temporary_directory.hpp>

namespace files_test {

using Catch::Matchers::ContainsSubstring;
using millrace::detail::FileTopics;
using Strings = std::vector<std::string>;

class Folder {
 public:
  [[nodiscard]] std::string path(const std::string& name) const { return directory_.path() / name; }

  std::string put(const std::string& name, std::string_view content) {
    std::ofstream(path(name), std::ios::binary) << content;
    return path(name);
  }

  [[nodiscard]] std::string get(const std::string& name) const {
    std::ostringstream content;
    content << std::ifstream(path(name), std::ios::binary).rdbuf();
    return content.str();
  }

  [[nodiscard]] Strings names() const {
    Strings names;
    for (const auto& entry : std::filesystem::directory_iterator(directory_.path())) {
      names.push_back(entry.path().filename());
    }
    std::ranges::sort(names);
    return names;
  }

 private:
  millrace::detail::TemporaryDirectory directory_;
};

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    REQUIRE(::pipe(ends.data()) == 0);
    out = boost::scope::unique_fd(ends[0]);
    in = boost::scope::unique_fd(ends[1]);
  }

  void send(std::string_view bytes) const {
    REQUIRE(::write(in.get(), bytes.data(), bytes.size()) == std::ssize(bytes));
  }

  boost::scope::unique_fd out;
  boost::scope::unique_fd in;
};

inline std::string path_of(const boost::scope::unique_fd& end) { return "/dev/fd/" + std::to_string(end.get()); }

/// The message with which these options are refused.
inline std::string refusal(const FileTopics::Options& options) {
  try {
    const FileTopics topics(options);
  } catch (const millrace::SetupError& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace files_test
