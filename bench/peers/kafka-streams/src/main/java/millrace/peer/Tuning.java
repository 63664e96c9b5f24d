package millrace.peer;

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
}
