find_package(CURL 7.75 REQUIRED)
millrace_floor(registry SOURCES json_schema.cpp registry.cpp registry_format.cpp schema_cache.cpp
               ON millrace_codec USES CURL::libcurl Threads::Threads)
add_library(millrace::registry ALIAS millrace_registry)
