package millrace.common;

import java.util.Arrays;

/**
 * Tracks the highest score and all entries that have it, for queries 5 and 7. An entry is an array
 * of a score followed by the numbers that identify its holder. The leaders are an array of the top
 * score followed by each holder's numbers, in ascending order.
 */
public final class Leaders {
  private Leaders() {}

  /** Returns the leaders of an empty window. */
  public static long[] none() {
    return new long[1];
  }

  /** Returns the leaders after adding the entry. Neither argument is changed. */
  public static long[] add(long[] leaders, long[] entry) {
    if (entry[0] != leaders[0]) {
      return entry[0] < leaders[0] ? leaders : entry.clone();
    }
    int width = entry.length - 1;
    int at = 1;
    while (at < leaders.length
        && Arrays.compare(leaders, at, at + width, entry, 1, entry.length) < 0) {
      at += width;
    }
    long[] more = Arrays.copyOf(leaders, leaders.length + width);
    System.arraycopy(entry, 1, more, at, width);
    System.arraycopy(leaders, at, more, at + width, leaders.length - at);
    return more;
  }

  /** Formats the leaders as millrace does. Each leader consists of {@code width} numbers. */
  public static String json(long[] leaders, int width) {
    StringBuilder json = new StringBuilder("{\"top\":").append(leaders[0]).append(",\"leaders\":[");
    for (int at = 1; at < leaders.length; at += width) {
      String leader = Arrays.toString(Arrays.copyOfRange(leaders, at, at + width));
      json.append(at == 1 ? "" : ",").append(width == 1 ? leaders[at] : leader.replace(" ", ""));
    }
    return json.append("]}").toString();
  }
}
