millrace_floor(
  app
  SOURCES command_line.cpp describe.cpp feed.cpp flag_values.cpp invocation.cpp main.cpp memory_budget.cpp
          progress_bar.cpp properties.cpp replay.cpp replay_topics.cpp
          run.cpp stop_signal.cpp summary.cpp
  ON millrace_dsl
  USES millrace_files millrace_kafka millrace_memory CLI11::CLI11 indicators::indicators)

# What a program links.
add_library(millrace::millrace ALIAS millrace_app)

# CLI11 takes as long to compile as the rest of the floor, so the two go side by side.
set_source_files_properties(command_line.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
