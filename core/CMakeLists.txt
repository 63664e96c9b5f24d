millrace_floor(core SOURCES log.cpp open_files.cpp origin.cpp
  system_fault.cpp
  temporary_directory.cpp time.cpp USES spdlog::spdlog)
