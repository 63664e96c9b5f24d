package millrace.peer;

import java.time.Duration;
import java.util.Properties;
import org.apache.kafka.streams.StreamsConfig;

/** The settings that make Kafka Streams exactly-once, and as cheap as it can be on these jobs. */
final class Tuning {
  private Tuning() {}

  static Properties settings() {
    Properties settings = new Properties();
    settings.put(StreamsConfig.PROCESSING_GUARANTEE_CONFIG, StreamsConfig.EXACTLY_ONCE_V2);
    settings.put(StreamsConfig.STATESTORE_CACHE_MAX_BYTES_CONFIG, 256L << 20);
    settings.put(StreamsConfig.consumerPrefix("max.poll.records"), 1000);
    settings.put(StreamsConfig.consumerPrefix("receive.buffer.bytes"), -1);
    settings.put(StreamsConfig.producerPrefix("compression.type"), "lz4");
    settings.put(StreamsConfig.producerPrefix("batch.size"), 256 << 10);
    settings.put(StreamsConfig.producerPrefix("linger.ms"), 100);
    settings.put(StreamsConfig.producerPrefix("transaction.timeout.ms"), 120_000);
    return settings;
  }

  /**
   * Uses a smaller cache, because millions of small entries take several times the heap that the
   * cache accounts for.
   */
  static Properties forManyKeys() {
    Properties settings = settings();
    settings.put(StreamsConfig.STATESTORE_CACHE_MAX_BYTES_CONFIG, 64L << 20);
    return settings;
  }

  /** The settings with which Kafka Streams restarts and restores its state fastest. */
  static Properties forRecovery(String instanceId) {
    Properties settings = forManyKeys();
    // A static member gets its tasks back without waiting for its old session to end.
    settings.put(StreamsConfig.mainConsumerPrefix("group.instance.id"), instanceId);
    settings.put(StreamsConfig.mainConsumerPrefix("session.timeout.ms"), 10_000);
    settings.put(StreamsConfig.producerPrefix("transaction.timeout.ms"), 10_000);
    // Without this, exactly-once wipes the state after a crash.
    settings.put(StreamsConfig.TRANSACTIONAL_STATE_STORES_CONFIG, true);
    settings.put(StreamsConfig.restoreConsumerPrefix("max.poll.records"), 10_000);
    settings.put(StreamsConfig.restoreConsumerPrefix("max.partition.fetch.bytes"), 4 << 20);
    settings.put(StreamsConfig.restoreConsumerPrefix("fetch.max.wait.ms"), 25);
    settings.put(StreamsConfig.POLL_MS_CONFIG, 25);
    settings.put(StreamsConfig.RETRY_BACKOFF_MS_CONFIG, 10);
    // Changelog records carry their event times, which are long past.
    settings.put(
        StreamsConfig.WINDOW_STORE_CHANGE_LOG_ADDITIONAL_RETENTION_MS_CONFIG,
        Duration.ofDays(36_500).toMillis());
    return settings;
  }
}
