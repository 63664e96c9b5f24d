millrace_layer(core USES spdlog::spdlog)
