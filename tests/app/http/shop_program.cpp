#include "shop.hpp"

// NOLINTNEXTLINE(bugprone-exception-escape): millrace::main catches what `build` throws.
int main(int argc, char** argv) {
  std::string prefix;
  const std::atomic<bool> stall = false;
  return millrace::main({.flags = {{"--prefix", &prefix, "Of its topics"}},
                         .build = [&](millrace::Topology& topology) { build_shop(topology, prefix, stall); }},
                        argc, argv);
}
