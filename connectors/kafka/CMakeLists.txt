millrace_floor(
  kafka
  SOURCES admin.cpp client.cpp consumer.cpp end_watcher.cpp fetch_gate.cpp group_offsets.cpp kafka_changelogs.cpp
          kafka_log.cpp last_checkpoints.cpp membership.cpp partition_reader.cpp producer.cpp provision.cpp publisher.cpp
          replication.cpp topic_config.cpp
          record_size.cpp topic_reader.cpp transactions.cpp wakeup.cpp
          broker_monitor.cpp connections.cpp input_check.cpp offset_watcher.cpp stage_member.cpp
  ON millrace_engine
  USES RdKafka::rdkafka Threads::Threads)
