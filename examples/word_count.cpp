// Counts the words in lines of text. A word's count is written at most once a second.
#include <cctype>

#include <millrace/millrace.hpp>

using namespace std::chrono_literals;
namespace mr = millrace;

// Splits a line into lower-case words. Bytes outside ASCII count as letters.
std::vector<std::string> words_of(const std::string& line) {
  std::vector<std::string> words(1);
  for (const unsigned char letter : line) {
    if (std::isalnum(letter) != 0 || letter > 127) {
      words.back().push_back(static_cast<char>(std::tolower(letter)));
    } else {
      words.emplace_back();
    }
  }
  std::erase(words, "");
  return words;
}

int main(int argc, char** argv) {
  mr::Topology topology;
  topology.stream<std::string>("lines")
      .flat_map_values(words_of)
      .group_by(std::identity())
      .count("counts")
      .limit_rate("calm-counts", 1s)
      .to("word-counts");
  return mr::main(topology, argc, argv);
}
