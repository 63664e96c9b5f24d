#include "chaos/program.hpp"

int main(int argc, char** argv) { return chaos::program_main({}, argc, argv); }

#ifdef __SANITIZE_ADDRESS__
// If a transaction fails while librdkafka is sending its offsets, librdkafka can lose its own copy of that request. The
// report's stack ends at this function, which also makes the events that millrace must free. So only this program,
// whose brokers are made to fail, ignores such leaks.
extern "C" const char* __lsan_default_suppressions() { return "leak:rd_kafka_op_new0"; }
#endif
