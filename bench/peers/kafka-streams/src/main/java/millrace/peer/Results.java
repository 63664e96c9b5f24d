package millrace.peer;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.kstream.Windowed;

/** Writes a window's result as millrace does: the same key and value, byte for byte. */
final class Results {
  private static final DateTimeFormatter TIME =
      new DateTimeFormatterBuilder().appendInstant(3).toFormatter();

  /** Thousands of results share each window's edges. Only the one stream thread comes here. */
  private final Map<Instant, String> edges = new HashMap<>();

  private final boolean closed;

  Results(boolean closed) {
    this.closed = closed;
  }

  KeyValue<String, String> format(Windowed<String> key, Totals totals) {
    String start = edges.computeIfAbsent(key.window().startTime(), TIME::format);
    String end = edges.computeIfAbsent(key.window().endTime(), TIME::format);
    StringBuilder json = new StringBuilder(160).append("{\"key\":\"");
    JsonStringEncoder.getInstance().quoteAsString(key.key(), json);
    json.append("\",\"start\":\"").append(start).append("\",\"end\":\"").append(end);
    json.append("\",\"final\":").append(closed);
    json.append(",\"value\":{\"count\":").append(totals.count());
    json.append(",\"total_cents\":").append(totals.totalCents()).append("}}");
    return KeyValue.pair(key.key() + "@" + start, json.toString());
  }
}
