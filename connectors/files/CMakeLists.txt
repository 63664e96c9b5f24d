find_package(ZLIB REQUIRED)
find_package(zstd CONFIG REQUIRED)
millrace_layer(files ON millrace_core Boost::headers
               USES millrace_codec simdjson::simdjson Threads::Threads ZLIB::ZLIB zstd::libzstd_shared ${CMAKE_DL_LIBS})
