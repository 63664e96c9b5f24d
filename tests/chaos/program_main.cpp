#include "chaos/program.hpp"

int main(int argc, char** argv) { return chaos::program_main({}, argc, argv); }
