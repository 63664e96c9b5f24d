package millrace.common;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import java.io.IOException;
import org.apache.kafka.common.errors.SerializationException;

/** Picks fields from a JSON object, and reads no further than it must. */
public final class Json {
  private static final JsonFactory FACTORY = new JsonFactory();

  private Json() {}

  /** Returns a parser that is positioned at the start of the object. */
  public static JsonParser open(byte[] json) throws IOException {
    JsonParser parser = FACTORY.createParser(json);
    parser.nextToken();
    return parser;
  }

  /** Advances the parser to the value of a later field of the current object. */
  public static JsonParser seek(JsonParser parser, String field) throws IOException {
    for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
      parser.nextToken();
      if (name.equals(field)) {
        return parser;
      }
      parser.skipChildren();
    }
    throw new SerializationException("the record has no " + field);
  }

  /** The text of one field. */
  public static String text(byte[] json, String field) {
    try (JsonParser parser = open(json)) {
      return seek(parser, field).getText();
    } catch (IOException e) {
      throw new SerializationException("the record is not JSON", e);
    }
  }

  /** Returns the texts of several fields, which must appear in this order. */
  public static String[] texts(byte[] json, String... fields) {
    String[] texts = new String[fields.length];
    try (JsonParser parser = open(json)) {
      for (int i = 0; i < fields.length; i++) {
        texts[i] = seek(parser, fields[i]).getText();
      }
      return texts;
    } catch (IOException e) {
      throw new SerializationException("the record is not JSON", e);
    }
  }

  /** Returns the values of several integer fields, which must appear in this order. */
  public static long[] numbers(byte[] json, String... fields) {
    long[] numbers = new long[fields.length];
    try (JsonParser parser = open(json)) {
      for (int i = 0; i < fields.length; i++) {
        numbers[i] = seek(parser, fields[i]).getLongValue();
      }
      return numbers;
    } catch (IOException e) {
      throw new SerializationException("the record is not JSON", e);
    }
  }

  /** Appends a JSON string. */
  public static StringBuilder quote(StringBuilder json, String text) {
    JsonStringEncoder.getInstance().quoteAsString(text, json.append('"'));
    return json.append('"');
  }
}
