// Copies words to a topic. Some words name a way to fail. The failure comes before a repartition, or after it if the
// word starts with `later-`.
#include <csignal>
#include <stdexcept>
#include <thread>

#include <millrace/millrace.hpp>

using namespace std::chrono_literals;

namespace {

std::string obey(const std::string& word) {
  if (word == "throw") throw std::runtime_error("as asked");
  if (word == "crash") std::raise(SIGSEGV);
  if (word == "hang") std::this_thread::sleep_for(1h);
  if (word == "slow") std::this_thread::sleep_for(20ms);
  return word == "huge" ? std::string(2'000'000, 'x') : word;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 1) std::ignore = millrace::tumbling(millrace::Duration(0));
  std::string source;
  std::string sink;
  const auto build = [&](millrace::Topology& topology) {
    const auto words = topology.stream<std::string>(source, {.max_delay = 0s, .idle_timeout = millrace::never});
    words.map(&obey).to(sink);
    words.group_by([](const std::string&) { return 0; })
        .window(millrace::tumbling(24h).allowed_lateness(24h))
        .aggregate("later", 0,
                   [](int&, const std::string& word) {
                     if (word.starts_with("later-")) obey(word.substr(6));
                   })
        .to(sink);
  };
  return millrace::main({.flags = {{"--source", &source}, {"--sink", &sink}}, .build = build}, argc, argv);
}
