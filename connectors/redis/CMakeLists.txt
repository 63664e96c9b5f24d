find_package(OpenSSL REQUIRED)  # Boost.Redis includes OpenSSL's headers.
millrace_layer(redis ON millrace_engine USES millrace_http Boost::headers OpenSSL::SSL)
target_compile_options(millrace_redis PRIVATE -O0)  # Asio would take minutes to optimise.
add_library(millrace::redis ALIAS millrace_redis)
