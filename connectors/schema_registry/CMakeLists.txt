millrace_layer(registry ON millrace_codec USES millrace_http Threads::Threads)
add_library(millrace::registry ALIAS millrace_registry)
