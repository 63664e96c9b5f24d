package millrace.differential;

import java.time.Instant;
import java.util.List;
import java.util.Properties;
import org.apache.kafka.common.serialization.LongSerializer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.StreamsConfig.InternalConfig;
import org.apache.kafka.streams.TopologyConfig;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.state.BuiltInDslStoreSuppliers.InMemoryDslStoreSuppliers;

/** One operation in a TopologyTestDriver. */
final class Trial implements AutoCloseable {
  /** Kafka Streams has no end of input, so a record with this key and time marks the end. */
  private static final String END_KEY = "end";

  private static final long END_TIME = 1_000_000;

  private final Catalog.Operation operation;
  private final TopologyTestDriver driver;

  Trial(String name, Scenario scenario, String directory) {
    Properties settings = settings(directory);
    StreamsBuilder builder = new StreamsBuilder(new TopologyConfig(new StreamsConfig(settings)));
    operation = new Catalog().named(name);
    operation.build().accept(scenario, builder);
    driver = new TopologyTestDriver(builder.build(), settings);
  }

  private static Properties settings(String directory) {
    Properties settings = new Properties();
    settings.put(StreamsConfig.APPLICATION_ID_CONFIG, "differential");
    settings.put(StreamsConfig.BOOTSTRAP_SERVERS_CONFIG, "unused.invalid:9092");
    settings.put(StreamsConfig.STATE_DIR_CONFIG, directory);
    settings.put(StreamsConfig.DEFAULT_KEY_SERDE_CLASS_CONFIG, Serdes.StringSerde.class);
    settings.put(StreamsConfig.DEFAULT_VALUE_SERDE_CLASS_CONFIG, Serdes.LongSerde.class);
    settings.put(StreamsConfig.DSL_STORE_SUPPLIERS_CLASS_CONFIG, InMemoryDslStoreSuppliers.class);
    settings.put(StreamsConfig.STATESTORE_CACHE_MAX_BYTES_CONFIG, 0);
    // Results that are due would otherwise wait for the wall clock, which stands still here.
    settings.put(InternalConfig.EMIT_INTERVAL_MS_KSTREAMS_OUTER_JOIN_SPURIOUS_RESULTS_FIX, 0L);
    settings.put(InternalConfig.EMIT_INTERVAL_MS_KSTREAMS_WINDOWED_AGGREGATION, 0L);
    return settings;
  }

  void pipe(String topic, String key, Long value, long time) {
    driver
        .createInputTopic(topic, new StringSerializer(), new LongSerializer())
        .pipeInput(key, value, Instant.ofEpochMilli(time));
  }

  /** Ends the input, and gives the output's records as KEY VALUE TIME. */
  List<String> finish() {
    if (operation.waits()) {
      pipe("a", END_KEY, 1L, END_TIME);
    }
    return driver
        .createOutputTopic("out", new StringDeserializer(), new StringDeserializer())
        .readRecordsToList()
        .stream()
        .filter(record -> !END_KEY.equals(record.key()))
        .map(
            record ->
                Scenario.textOf(record.key()) + " " + record.value() + " " + record.timestamp())
        .toList();
  }

  @Override
  public void close() {
    driver.close();
  }
}
