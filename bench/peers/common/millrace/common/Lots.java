package millrace.common;

import java.util.Arrays;
import java.util.function.Consumer;

/**
 * Tracks each auction's top bid, for query 4. A lot is an array of the auction's time, expiry,
 * category and top price. The category is 0 until the auction has been read. The price and time of
 * each bid that was read before the auction follow.
 */
public final class Lots {
  private static final int TIME = 0;
  private static final int EXPIRES = 1;
  private static final int CATEGORY = 2;
  private static final int TOP = 3;
  private static final int EARLY = 4;

  private Lots() {}

  /** Returns the fields of an auction that {@link #take} needs, starting with the id. */
  public static long[] auction(byte[] json) {
    return Json.numbers(json, "id", "time", "expires", "category");
  }

  /** Returns the fields of a bid that {@link #take} needs. The time is the record's timestamp. */
  public static long[] bid(byte[] json, long time) {
    long[] fields = Json.numbers(json, "auction", "price");
    return new long[] {fields[0], fields[1], time};
  }

  /**
   * Applies an auction or a bid to the stored lot, which is null at first. Returns the new lot, or
   * null if nothing changed. Each rise of the top bid is reported as an array of the category, the
   * increase in its number of auctions, and the increase in their total price.
   */
  public static long[] take(long[] stored, long[] event, Consumer<long[]> rises) {
    long[] lot = stored == null ? new long[EARLY] : stored;
    if (event.length == 4) {
      long[] opened = {event[1], event[2], event[3], 0};
      for (int at = EARLY; at < lot.length; at += 2) {
        offer(opened, lot[at], lot[at + 1], rises);
      }
      return opened;
    }
    if (lot[CATEGORY] != 0) {
      return offer(lot, event[1], event[2], rises) ? lot : null;
    }
    long[] waiting = Arrays.copyOf(lot, lot.length + 2);
    System.arraycopy(event, 1, waiting, lot.length, 2);
    return waiting;
  }

  /** Adds up two rises of the same category. */
  public static long[] sum(long[] one, long[] other) {
    return new long[] {one[0], one[1] + other[1], one[2] + other[2]};
  }

  /** Formats the result for the sum of a category's rises. */
  public static String json(long[] sum) {
    return "{\"auctions\":" + sum[1] + ",\"mean\":" + sum[2] / sum[1] + "}";
  }

  private static boolean offer(long[] lot, long price, long time, Consumer<long[]> rises) {
    if (time < lot[TIME] || time > lot[EXPIRES] || price <= lot[TOP]) {
      return false;
    }
    rises.accept(new long[] {lot[CATEGORY], lot[TOP] == 0 ? 1 : 0, price - lot[TOP]});
    lot[TOP] = price;
    return true;
  }
}
