millrace_floor(
  app
  SOURCES bench.cpp check.cpp command_line.cpp crew.cpp dead_letters.cpp describe.cpp effects.cpp feed.cpp flag_values.cpp identity.cpp inspection.cpp
          invocation.cpp last_words.cpp main.cpp memory_budget.cpp planning.cpp profiler.cpp progress_bar.cpp
          properties.cpp replay.cpp replay_backfill.cpp replay_source.cpp replay_topics.cpp reset.cpp run.cpp skip.cpp
          state_transfer.cpp stop_signal.cpp stopped_application.cpp summary.cpp test_driver.cpp test_rig.cpp
  ON millrace_dsl
  USES millrace_files millrace_kafka millrace_memory CLI11::CLI11 indicators::indicators)

# What a program links.
add_library(millrace::millrace ALIAS millrace_app)

# CLI11 takes as long to compile as the rest of the floor, so the two go side by side.
set_source_files_properties(command_line.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
