find_package(libpqxx 8 REQUIRED)
millrace_layer(postgres ON millrace_engine USES libpqxx::pqxx)
target_compile_options(millrace_postgres PRIVATE -O1 $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)  # GCC warns within libpqxx.
add_library(millrace::postgres ALIAS millrace_postgres)
