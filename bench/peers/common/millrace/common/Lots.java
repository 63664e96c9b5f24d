package millrace.common;

import java.util.Arrays;
import java.util.function.Consumer;

/**
 * Follows each auction's top bid, for query 4. A lot is its auction's time, expiry and category
 * (0 until that is read) and its top price, and then the price and time of each bid read before it.
 */
public final class Lots {
  private static final int TIME = 0;
  private static final int EXPIRES = 1;
  private static final int CATEGORY = 2;
  private static final int TOP = 3;
  private static final int EARLY = 4;

  private Lots() {}

  /** What {@link #take} needs of an auction. It starts with the id. */
  public static long[] auction(byte[] json) {
    return Json.numbers(json, "id", "time", "expires", "category");
  }

  /** The same of a bid, whose time is its record's. */
  public static long[] bid(byte[] json, long time) {
    long[] fields = Json.numbers(json, "auction", "price");
    return new long[] {fields[0], fields[1], time};
  }

  /**
   * Returns the lot, which may be null at first, with this auction or bid, or null if it is
   * unchanged. Each rise is a category, and what its count of auctions and their total gain.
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

  /** Two rises of one category as one. */
  public static long[] sum(long[] one, long[] other) {
    return new long[] {one[0], one[1] + other[1], one[2] + other[2]};
  }

  /** The result for a category's sum of rises. */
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
