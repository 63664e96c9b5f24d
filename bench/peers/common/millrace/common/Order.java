package millrace.common;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import org.apache.kafka.common.errors.SerializationException;

/** The two fields of an order that the jobs use. */
public record Order(String customerId, long totalCents) {
  private static final JsonFactory JSON = new JsonFactory();

  /** Parses no further than it must. The customer is null unless it is asked for. */
  public static Order parse(byte[] json, boolean wantCustomer) {
    try (JsonParser parser = JSON.createParser(json)) {
      parser.nextToken();
      for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
        parser.nextToken();
        if (name.equals("data")) {
          return parseData(parser, wantCustomer);
        }
        parser.skipChildren();
      }
      throw new SerializationException("the order has no data");
    } catch (IOException e) {
      throw new SerializationException("the order is not JSON", e);
    }
  }

  private static Order parseData(JsonParser parser, boolean wantCustomer) throws IOException {
    String customer = null;
    long cents = 0;
    boolean hasCents = false;
    for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
      parser.nextToken();
      if (name.equals("total_cents")) {
        cents = parser.getLongValue();
        hasCents = true;
      } else if (wantCustomer && name.equals("customer_id")) {
        customer = parser.getText();
      } else {
        parser.skipChildren();
      }
      if (hasCents && (customer != null || !wantCustomer)) {
        return new Order(customer, cents);
      }
    }
    throw new SerializationException("the order's data lacks customer_id or total_cents");
  }
}
