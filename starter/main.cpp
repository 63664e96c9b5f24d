#include "topology.hpp"

int main(int argc, char** argv) {
  return millrace::main({.about = "Counts page views by minute", .build = count_views, .version = VERSION}, argc, argv);
}
