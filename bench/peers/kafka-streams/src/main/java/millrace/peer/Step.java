package millrace.peer;

import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;

/** A processor that is one function. */
final class Step<I, O> extends ContextualProcessor<String, I, String, O> {
  interface Body<I, O> {
    void take(Record<String, I> record, ProcessorContext<String, O> context);
  }

  private final Body<I, O> body;

  Step(Body<I, O> body) {
    this.body = body;
  }

  @Override
  public void process(Record<String, I> record) {
    body.take(record, context());
  }
}
