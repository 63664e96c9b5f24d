millrace_layer(files ON millrace_core Boost::headers USES millrace_codec simdjson::simdjson Threads::Threads)
