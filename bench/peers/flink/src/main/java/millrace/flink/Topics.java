package millrace.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Serializable;
import java.time.Duration;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.reader.deserializer.KafkaRecordDeserializationSchema;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.Collector;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;

/** A job's Kafka sources and sink. */
record Topics(StreamExecutionEnvironment environment, String brokers, String source) {
  static final TypeInformation<byte[]> BYTES = TypeInformation.of(byte[].class);
  static final TypeInformation<long[]> NUMBERS = TypeInformation.of(long[].class);

  /** The type of a result, which is a key and a value. */
  static final TypeInformation<Tuple2<byte[], byte[]>> RESULT = Types.TUPLE(BYTES, BYTES);

  /** Turns a record into an event, or returns null to skip the record. */
  interface Parser<T> extends Serializable {
    T parse(byte[] key, byte[] json, long time);
  }

  static Tuple2<byte[], byte[]> result(String key, String value) {
    return Tuple2.of(key.getBytes(UTF_8), value.getBytes(UTF_8));
  }

  /**
   * Keys a stream that is already partitioned by that key, with no shuffle, so that the operators
   * stay in one chain. It is sound because the one subtask owns every key group.
   */
  static <T, K> KeyedStream<T, K> asKeyed(
      DataStream<T> stream, KeySelector<T, K> key, TypeInformation<K> type) {
    return DataStreamUtils.reinterpretAsKeyedStream(stream, key, type);
  }

  /** Parses in the operator after the source, so that every record moves the watermark. */
  <T> DataStream<T> read(String kind, Duration disorder, TypeInformation<T> type, Parser<T> how) {
    KafkaSource<Tuple3<byte[], byte[], Long>> records =
        KafkaSource.<Tuple3<byte[], byte[], Long>>builder()
            .setBootstrapServers(brokers)
            .setTopics(source + kind)
            .setDeserializer(new Untouched())
            .setProperty("isolation.level", "read_committed")
            .setProperty("max.poll.records", "1000")
            .setProperty("receive.buffer.bytes", "-1")
            .setProperty("commit.offsets.on.checkpoint", "false")
            .setProperty("register.consumer.metrics", "false")
            .build();
    return environment
        .fromSource(records, WatermarkStrategy.forBoundedOutOfOrderness(disorder), source + kind)
        .flatMap(
            (record, events) -> {
              T event = record.f1 == null ? null : how.parse(record.f0, record.f1, record.f2);
              if (event != null) {
                events.collect(event);
              }
            },
            type);
  }

  void write(DataStream<Tuple2<byte[], byte[]>> results, String sink) {
    KafkaRecordSerializationSchema<Tuple2<byte[], byte[]>> records =
        (result, context, time) -> new ProducerRecord<>(sink, result.f0, result.f1);
    results.sinkTo(
        KafkaSink.<Tuple2<byte[], byte[]>>builder()
            .setBootstrapServers(brokers)
            .setRecordSerializer(records)
            .setDeliveryGuarantee(DeliveryGuarantee.EXACTLY_ONCE)
            .setTransactionalIdPrefix(sink)
            .setProperty("compression.type", "lz4")
            .setProperty("batch.size", Integer.toString(256 << 10))
            .setProperty("linger.ms", "100")
            .setProperty("transaction.timeout.ms", "120000")
            .setProperty("register.producer.metrics", "false")
            .build());
  }

  private static final class Untouched
      implements KafkaRecordDeserializationSchema<Tuple3<byte[], byte[], Long>> {
    private static final long serialVersionUID = 1;

    @Override
    public void deserialize(
        ConsumerRecord<byte[], byte[]> record, Collector<Tuple3<byte[], byte[], Long>> records) {
      records.collect(Tuple3.of(record.key(), record.value(), record.timestamp()));
    }

    @Override
    public TypeInformation<Tuple3<byte[], byte[], Long>> getProducedType() {
      return Types.TUPLE(BYTES, BYTES, Types.LONG);
    }
  }
}
