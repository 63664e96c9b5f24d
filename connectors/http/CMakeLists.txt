find_package(CURL 7.84 REQUIRED)
find_package(OpenSSL 3 REQUIRED)
millrace_layer(http ON millrace_codec USES Boost::url CURL::libcurl OpenSSL::SSL Threads::Threads)
target_compile_options(millrace_http PRIVATE -O1)  # Full optimisation would double the time to compile Beast.
