millrace_layer(files ON millrace_core USES millrace_codec simdjson::simdjson Threads::Threads)
