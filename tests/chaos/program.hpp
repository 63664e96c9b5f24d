#pragma once

#include <millrace/app/cli/main.hpp>

namespace chaos {

/// Gives `program` the topology under test, and runs it. With `--upgraded` it is the second edition, which adds a
/// filter, an accumulator's field and two aggregates.
int program_main(millrace::Program program, int argc, char** argv);

}  // namespace chaos
