#pragma once

#include <millrace/app/cli/main.hpp>

namespace chaos {

/// Gives `program` the topology under test, and runs it. `--upgraded` selects the upgraded version, which the output
/// calls the second edition. That version adds a filter, a field of an accumulator and two aggregates.
int program_main(millrace::Program program, int argc, char** argv);

}  // namespace chaos
