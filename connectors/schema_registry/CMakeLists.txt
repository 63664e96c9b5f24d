find_package(CURL 7.75 REQUIRED)
millrace_layer(registry ON millrace_codec USES CURL::libcurl Threads::Threads)
add_library(millrace::registry ALIAS millrace_registry)
