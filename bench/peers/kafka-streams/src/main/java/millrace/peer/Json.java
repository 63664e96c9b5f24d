package millrace.peer;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import org.apache.kafka.common.errors.SerializationException;

/** Picks fields from a JSON object, and reads no further than it must. */
final class Json {
  private static final JsonFactory FACTORY = new JsonFactory();

  private Json() {}

  /** A parser that stands at the start of the object. */
  static JsonParser open(byte[] json) throws IOException {
    JsonParser parser = FACTORY.createParser(json);
    parser.nextToken();
    return parser;
  }

  /** Moves on to the value of a later field of the object at hand. */
  static JsonParser seek(JsonParser parser, String field) throws IOException {
    for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
      parser.nextToken();
      if (name.equals(field)) {
        return parser;
      }
      parser.skipChildren();
    }
    throw new SerializationException("the record has no " + field);
  }

  static String text(byte[] json, String field) {
    try (JsonParser parser = open(json)) {
      return seek(parser, field).getText();
    } catch (IOException e) {
      throw new SerializationException("the record is not JSON", e);
    }
  }
}
