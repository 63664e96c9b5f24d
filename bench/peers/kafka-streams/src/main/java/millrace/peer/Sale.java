package millrace.peer;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import java.io.IOException;
import java.nio.ByteBuffer;
import millrace.common.Json;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;

/**
 * The fields of an order that the joins use. It is stored as a big-endian long followed by the
 * order's id.
 */
record Sale(String order, long totalCents) {
  static final Serde<Sale> SERDE =
      Serdes.serdeFrom(
          (topic, sale) -> sale == null ? null : sale.toBytes(),
          (topic, bytes) -> bytes == null ? null : fromBytes(bytes));

  static Sale parse(byte[] json) {
    try (JsonParser parser = Json.open(json)) {
      String order = Json.seek(parser, "aggregate_id").getText();
      return new Sale(order, Json.seek(Json.seek(parser, "data"), "total_cents").getLongValue());
    } catch (IOException e) {
      throw new SerializationException("the order is not JSON", e);
    }
  }

  /** A join's result as millrace writes it, byte for byte. */
  String with(String other) {
    StringBuilder json = new StringBuilder(96).append("{\"order\":\"");
    JsonStringEncoder.getInstance().quoteAsString(order, json);
    json.append("\",\"total_cents\":").append(totalCents).append(",\"with\":\"");
    JsonStringEncoder.getInstance().quoteAsString(other, json);
    return json.append("\"}").toString();
  }

  private byte[] toBytes() {
    byte[] id = order.getBytes(UTF_8);
    return ByteBuffer.allocate(Long.BYTES + id.length).putLong(totalCents).put(id).array();
  }

  private static Sale fromBytes(byte[] bytes) {
    String id = new String(bytes, Long.BYTES, bytes.length - Long.BYTES, UTF_8);
    return new Sale(id, ByteBuffer.wrap(bytes).getLong());
  }
}
