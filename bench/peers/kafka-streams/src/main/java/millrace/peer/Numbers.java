package millrace.peer;

import java.nio.ByteBuffer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;

/** Stores an array as big-endian longs. */
final class Numbers {
  static final Serde<long[]> SERDE =
      Serdes.serdeFrom(
          (topic, numbers) -> numbers == null ? null : toBytes(numbers),
          (topic, bytes) -> bytes == null ? null : fromBytes(bytes));

  private Numbers() {}

  private static byte[] toBytes(long[] numbers) {
    ByteBuffer buffer = ByteBuffer.allocate(numbers.length * Long.BYTES);
    for (long number : numbers) {
      buffer.putLong(number);
    }
    return buffer.array();
  }

  private static long[] fromBytes(byte[] bytes) {
    long[] numbers = new long[bytes.length / Long.BYTES];
    ByteBuffer.wrap(bytes).asLongBuffer().get(numbers);
    return numbers;
  }
}
