millrace_floor(
  engine
  SOURCES changelog.cpp checkpoint.cpp commit.cpp compatibility.cpp disk_check.cpp frame.cpp frame_input.cpp graph.cpp helpers.cpp input.cpp
          packed_record.cpp partitioner.cpp patterns.cpp placement.cpp plan.cpp range.cpp read_ahead.cpp repartition.cpp replica.cpp
          rethrow.cpp roster.cpp scheduler.cpp sink.cpp source_input.cpp standby.cpp store_description.cpp
          open_end.cpp outlier_detector.cpp windows/closed_windows.cpp
          meaning.cpp member_changes.cpp pass_through.cpp
          followed_time.cpp frame_sender.cpp frame_writer.cpp group_progress.cpp progress_note.cpp
          loose_timers.cpp task.cpp time_queue.cpp timers.cpp worker.cpp
          keys/key_origins.cpp keys/key_wrapping.cpp keys/partition_check.cpp joins/join_keys.cpp new_stores.cpp partial_results.cpp source_input_gap.cpp
          windows/admission.cpp windows/calendar.cpp windows/combiner.cpp windows/fixed_windows.cpp windows/nesting.cpp windows/nodes.cpp
          windows/pane_index.cpp
          windows/session_windows.cpp windows/sliding_windows.cpp windows/window.cpp windows/window_output.cpp
          transfer/offline_task.cpp transfer/state_export.cpp transfer/state_import.cpp transfer/state_line.cpp
          processors/held_records.cpp processors/processor.cpp processors/tables.cpp processors/time_order.cpp processors/user_processor.cpp
          joins/foreign_key_join.cpp joins/join.cpp joins/lookup_join.cpp joins/stream_join.cpp joins/table_join.cpp
          joins/history_join.cpp processors/deduplicate.cpp
          calls/call_queue.cpp calls/calls.cpp calls/effect_fence.cpp calls/fencing.cpp calls/flight.cpp calls/ledger.cpp
          calls/effect_upstream.cpp calls/first_copies.cpp
          calls/remains.cpp
          letters/dead_letters.cpp letters/guard.cpp letters/letter.cpp letters/letter_topics.cpp letters/outbox.cpp
          letters/late_letter.cpp
          letters/posting.cpp letters/returns.cpp processors/versions.cpp
          read_models/courier.cpp read_models/node.cpp
          query/answering.cpp query/question.cpp query/readable_store.cpp query/showcase.cpp query/task_reader.cpp
          watch/exposition.cpp watch/metrics.cpp watch/observer.cpp watch/report.cpp watch/reporting.cpp watch/trend.cpp
  ON millrace_state Threads::Threads
  USES prometheus-cpp::core)
