package millrace.peer;

import java.nio.ByteBuffer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;

/** What is kept for each customer and window. It is stored as two big-endian longs. */
record Totals(long count, long totalCents) {
  static final Totals NONE = new Totals(0, 0);

  static final Serde<Totals> SERDE =
      Serdes.serdeFrom(
          (topic, totals) -> totals == null ? null : totals.toBytes(),
          (topic, bytes) -> bytes == null ? null : fromBytes(bytes));

  Totals plus(long cents) {
    return new Totals(count + 1, totalCents + cents);
  }

  private byte[] toBytes() {
    return ByteBuffer.allocate(2 * Long.BYTES).putLong(count).putLong(totalCents).array();
  }

  private static Totals fromBytes(byte[] bytes) {
    ByteBuffer buffer = ByteBuffer.wrap(bytes);
    return new Totals(buffer.getLong(), buffer.getLong());
  }
}
