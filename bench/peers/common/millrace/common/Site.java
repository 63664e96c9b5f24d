package millrace.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import org.apache.kafka.common.errors.SerializationException;

/** The steps of Nexmark's queries that work on a single event. */
public final class Site {
  private Site() {}

  /** The result of query 1. */
  public static byte[] convert(byte[] bid) {
    try (JsonParser parser = Json.open(bid)) {
      StringBuilder json = new StringBuilder(192);
      json.append("{\"auction\":").append(Json.seek(parser, "auction").getLongValue());
      json.append(",\"bidder\":").append(Json.seek(parser, "bidder").getLongValue());
      json.append(",\"price\":").append(Json.seek(parser, "price").getLongValue() * 908 / 1000);
      json.append(",\"time\":").append(Json.seek(parser, "time").getLongValue());
      Json.quote(json.append(",\"extra\":"), Json.seek(parser, "extra").getText());
      return json.append('}').toString().getBytes(UTF_8);
    } catch (IOException e) {
      throw new SerializationException("the bid is not JSON", e);
    }
  }

  /** Returns a result of query 3 up to the auction's id, or null if the person is not local. */
  public static String local(byte[] person) {
    String[] fields = Json.texts(person, "name", "city", "state");
    if (!fields[2].equals("OR") && !fields[2].equals("ID") && !fields[2].equals("CA")) {
      return null;
    }
    StringBuilder json = Json.quote(new StringBuilder(96).append("{\"name\":"), fields[0]);
    Json.quote(json.append(",\"city\":"), fields[1]);
    return Json.quote(json.append(",\"state\":"), fields[2]).append(",\"auction\":").toString();
  }

  /** Returns an auction's id and seller, or null unless the auction is in category 10. */
  public static long[] inCategory10(byte[] auction) {
    long[] fields = Json.numbers(auction, "id", "seller", "category");
    return fields[2] == 10 ? new long[] {fields[0], fields[1]} : null;
  }

  /**
   * Updates a window of query 8. Its text starts with a plus sign once there is an auction, and the
   * person's name follows.
   */
  public static String newcomer(String held, String more) {
    if (!more.equals("+")) {
      return held + more;
    }
    return held.startsWith("+") ? held : "+" + held;
  }

  /** A bid as an entry for {@link Leaders}. */
  public static long[] byPrice(byte[] bid, long time) {
    long[] fields = Json.numbers(bid, "auction", "bidder", "price");
    return new long[] {fields[2], fields[0], fields[1], time};
  }
}
