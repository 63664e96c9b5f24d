millrace_test(engine
  SOURCES blame_test.cpp calls_test.cpp effect_fence_test.cpp enum_numbers_test.cpp keys_test.cpp late_letter_test.cpp lateness_test.cpp
          loose_timers_test.cpp lost_changelog_test.cpp model_test.cpp nesting_test.cpp open_end_test.cpp partial_windows_test.cpp query_test.cpp range_test.cpp
          quiet_partitions_test.cpp recovery_test.cpp time_rules_test.cpp transfer_test.cpp upgrade_test.cpp
  ON test_support millrace::millrace)
