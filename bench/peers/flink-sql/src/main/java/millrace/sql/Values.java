package millrace.sql;

import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.JsonGenerator;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;

/** Turns Flink's types and values into what Jackson writes as JSON. */
final class Values {
  static final ObjectMapper JSON =
      new ObjectMapper().enable(JsonGenerator.Feature.WRITE_BIGDECIMAL_AS_PLAIN);

  private Values() {}

  static Map<String, Object> describe(LogicalType type) {
    return Map.of(
        "root", type.getTypeRoot().name(),
        "text", type.asSummaryString(),
        "names", type instanceof RowType row ? row.getFieldNames() : List.of(),
        "parts", type.getChildren().stream().map(Values::describe).toList());
  }

  /** Gives a value the shape that it has in Flink's format 'json'. */
  static Object plain(Object value, LogicalType type) {
    return switch (value) {
      case null -> null;
      case Row row when type instanceof RowType fields -> plainRow(row, fields);
      case Map<?, ?> map -> plainMap(map, type);
      case byte[] bytes -> bytes;
      case Object array when array.getClass().isArray() -> plainArray(array, type);
      case List<?> list -> plainArray(list.toArray(), type);
      case LocalDateTime time -> text(time);
      case Instant time -> text(LocalDateTime.ofInstant(time, ZoneOffset.UTC)) + "Z";
      case BigDecimal number -> number;
      case Number number -> number;
      case Boolean truth -> truth;
      default -> value.toString();
    };
  }

  private static String text(LocalDateTime time) {
    return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time).replace('T', ' ');
  }

  private static Map<String, Object> plainRow(Row row, RowType type) {
    Map<String, Object> fields = new LinkedHashMap<>();
    for (int index = 0; index < Math.min(row.getArity(), type.getFieldCount()); index++) {
      String name = type.getFieldNames().get(index);
      fields.put(name, plain(row.getField(index), type.getTypeAt(index)));
    }
    return fields;
  }

  private static Map<String, Object> plainMap(Map<?, ?> map, LogicalType type) {
    Map<String, Object> entries = new LinkedHashMap<>();
    LogicalType values = type.getChildren().getLast();
    map.forEach((key, value) -> entries.put(String.valueOf(key), plain(value, values)));
    return entries;
  }

  private static List<Object> plainArray(Object array, LogicalType type) {
    List<Object> items = new ArrayList<>();
    for (int index = 0; index < Array.getLength(array); index++) {
      items.add(plain(Array.get(array, index), type.getChildren().getFirst()));
    }
    return items;
  }
}
