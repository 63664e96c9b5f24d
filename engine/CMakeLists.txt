millrace_floor(
  engine
  SOURCES changelog.cpp checkpoint.cpp commit.cpp compatibility.cpp frame.cpp frame_input.cpp graph.cpp input.cpp
          partitioner.cpp plan.cpp repartition.cpp replica.cpp rethrow.cpp roster.cpp scheduler.cpp sink.cpp
          source_input.cpp standby.cpp task.cpp timers.cpp worker.cpp
          windows/admission.cpp windows/combiner.cpp windows/fixed_windows.cpp windows/nodes.cpp
          windows/session_windows.cpp windows/window.cpp windows/window_output.cpp
          range.cpp
          transfer/state_export.cpp transfer/state_import.cpp transfer/state_line.cpp transfer/offline_task.cpp
  ON millrace_state)
