package millrace.common;

import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.HashMap;
import java.util.Map;

/** Formats a window's result as millrace does, byte for byte. It is not thread-safe. */
public final class WindowResults {
  private static final DateTimeFormatter TIME =
      new DateTimeFormatterBuilder().appendInstant(3).toFormatter();

  /** Caches formatted times, because thousands of results share each window's start and end. */
  private final Map<Long, String> edges = new HashMap<>();

  private final boolean closed;

  /** Formats final results if {@code closed} is true, and updates otherwise. */
  public WindowResults(boolean closed) {
    this.closed = closed;
  }

  /** The record's key. */
  public String key(String customer, long start) {
    return customer + "@" + edge(start);
  }

  /** The record's value. */
  public String value(String customer, long start, long end, long count, long totalCents) {
    StringBuilder json = Json.quote(new StringBuilder(160).append("{\"key\":"), customer);
    json.append(",\"start\":\"").append(edge(start)).append("\",\"end\":\"").append(edge(end));
    json.append("\",\"final\":").append(closed).append(",\"value\":{\"count\":").append(count);
    return json.append(",\"total_cents\":").append(totalCents).append("}}").toString();
  }

  private String edge(long time) {
    return edges.computeIfAbsent(time, millis -> TIME.format(Instant.ofEpochMilli(millis)));
  }
}
