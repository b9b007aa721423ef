import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.Test;
import org.junit.function.ThrowingRunnable;
import winnow.DType;
import winnow.Options;
import winnow.Session;
import winnow.Tensor;
import winnow.WinnowException;

public class SessionTest {
  private static Tensor floats(float... numbers) {
    Tensor tensor = Tensor.allocate(DType.FLOAT32, numbers.length);
    tensor.buffer().asFloatBuffer().put(numbers);
    return tensor;
  }

  private static long[] longs(Tensor tensor) {
    assertEquals(DType.INT64, tensor.dtype());
    long[] numbers = new long[tensor.buffer().remaining() / 8];
    tensor.buffer().asLongBuffer().get(numbers);
    return numbers;
  }

  private static ByteBuffer direct(int size) {
    return ByteBuffer.allocateDirect(size).order(ByteOrder.nativeOrder());
  }

  private static byte[] graph() throws Exception {
    return Files.readAllBytes(Path.of(System.getProperty("graph")));
  }

  private static void assertFails(String status, String words, ThrowingRunnable call) {
    WinnowException error = assertThrows(WinnowException.class, call);
    assertEquals(status, error.status());
    assertTrue(error.getMessage(), error.getMessage().contains(words));
  }

  private static void assertRefused(String words, ThrowingRunnable call) {
    String message = assertThrows(IllegalArgumentException.class, call).getMessage();
    assertTrue(message, message.contains(words));
  }

  @Test
  public void resultsOutliveTheirSession() {
    Tensor[] best;
    try (Session session = Session.forOp("TopK", Map.of("k", 2))) {
      assertEquals(List.of("values", "indices"), session.outputNames());
      best = session.run(floats(0.1f, 2.5f, -1, 7, 3));
      session.run(floats(9, 8, 7));
    }
    assertArrayEquals(new long[] {3, 4}, longs(best[1]));
    assertEquals(7, best[0].buffer().getFloat(0), 0);
  }

  @Test
  public void aReadyMadeTailRuns() {
    Tensor row = new Tensor(floats(1, 9, 3).buffer(), DType.FLOAT32, 1, 3);
    try (Session session = Session.forTail("classify",
             Map.of("classes", 3, "top_k", 2, "score_threshold", new float[] {0, 0, 0}))) {
      assertArrayEquals(new long[] {1, 2}, longs(session.run(row)[1]));
    }
    assertFails("invalid_argument", "classes", () -> Session.forTail("yolo", Map.of()));
  }

  @Test
  public void aFileKeepsItsNamesAndGivesTheChosenOutputs() throws Exception {
    try (Session session = Session.fromBytes(graph(), new Options().outputs("places").threads(1))) {
      assertEquals(List.of("scores é😀"), session.inputNames());
      assertArrayEquals(new long[] {1, 2}, longs(session.run(floats(0, 1, 2))[0]));
      assertArrayEquals(new long[] {1, 0}, session.run(floats(0, 0))[0].shape());
      assertFails("invalid_argument", "é😀", () -> session.run());
    }
  }

  @Test
  public void damagedFilesAreRefused() throws Exception {
    byte[] file = graph();
    for (int length = 0; length < file.length / 2; ++length) {
      byte[] cut = Arrays.copyOf(file, length);
      assertThrows(WinnowException.class, () -> Session.fromBytes(cut));
    }
  }

  @Test
  public void buffersAreReadAndWrittenWhereTheyLie() {
    ByteBuffer rows = direct(40);
    ByteBuffer target = direct(32);
    Tensor padded =
        new Tensor(rows.position(8), DType.FLOAT32, new long[] {2, 3}, new long[] {5, 1});
    rows.putFloat(8 + 4, 1).putFloat(8 + 12, 9).putFloat(8 + 28, 2);
    try (Session session = Session.forOp("ArgMax", Map.of())) {
      Tensor[] results =
          session.run(new Tensor[] {padded}, new ByteBuffer[] {target.position(16), null});
      assertArrayEquals(new long[] {1, 2}, longs(results[0]));
      assertEquals(2, target.getLong(24));
      assertFails("buffer_too_small", "16 bytes",
          () -> session.run(new Tensor[] {padded}, new ByteBuffer[] {direct(8), null}));
      assertFails("invalid_argument", "outputs",
          () -> session.run(new Tensor[] {padded}, new ByteBuffer[1]));
      assertRefused("nativeOrder",
          ()
              -> session.run(
                  new Tensor[] {padded}, new ByteBuffer[] {ByteBuffer.allocateDirect(16), null}));
      assertRefused("writable",
          ()
              -> session.run(
                  new Tensor[] {padded}, new ByteBuffer[] {target.asReadOnlyBuffer(), null}));
    }
  }

  @Test
  public void everyKindOfAttributeArrives() {
    Map<String, ?> search = Map.of("tie", "last", "keepdims", true, "axis", 0L);
    try (Session last = Session.forOp("ArgMax", search);
         Session leaky = Session.forOp("LeakyRelu", Map.of("alpha", 0.5f));
         Session filled = Session.forOp(
             "ConstantOfShape", Map.of("shape", new int[] {2, 3}, "value", floats(4)));
         Session resized = Session.forOp("Resize", Map.of("scales", new double[] {2}))) {
      Tensor index = last.run(floats(5, 5))[0];
      assertArrayEquals(new long[] {1}, index.shape());
      assertArrayEquals(new long[] {1}, longs(index));
      assertEquals(-1, leaky.run(floats(-2))[0].buffer().getFloat(0), 0);
      assertEquals(4, filled.run()[0].buffer().getFloat(20), 0);
      assertArrayEquals(new long[] {4}, resized.run(floats(1, 2))[0].shape());
    }
    assertRefused("must be a number", () -> Session.forOp("TopK", Map.of("k", List.of())));
    assertRefused("null character", () -> Session.forOp("TopK\0x", Map.of()));
    assertFails("invalid_argument", "kk", () -> Session.forOp("TopK", Map.of("kk", 1)));
    assertFails("unsupported", "Conv", () -> Session.forOp("Conv", Map.of()));
  }

  @Test
  public void aTensorNeverReachesPastItsBuffer() {
    assertRefused("not direct", () -> new Tensor(ByteBuffer.allocate(8), DType.INT8, 8));
    assertRefused("nativeOrder", () -> new Tensor(ByteBuffer.allocateDirect(8), DType.FLOAT32, 2));
    assertRefused("needs 12 bytes", () -> new Tensor(direct(8), DType.FLOAT32, 3));
    assertRefused("rewind", () -> new Tensor(direct(8).position(8), DType.FLOAT32, 2));
    assertRefused(
        "negative", () -> new Tensor(direct(8), DType.INT8, new long[] {2}, new long[] {-1}));
    assertRefused(
        "too large", () -> new Tensor(direct(8), DType.INT8, 1L << 32, 1L << 32, 1L << 32));
    assertRefused("ByteBuffer", () -> Tensor.allocate(DType.INT8, 1L << 31));
    try (Session session = Session.forOp("Identity", Map.of())) {
      Tensor odd = new Tensor(direct(9).position(1), DType.FLOAT32, 2);
      assertFails("invalid_argument", "aligned", () -> session.run(odd));
      assertThrows(WinnowException.class,
          () -> session.run(Tensor.allocate(DType.INT8, 1, 1, 1, 1, 1, 1, 1, 1, 1)));
      for (DType dtype : DType.values()) {
        assertEquals(dtype, session.run(Tensor.allocate(dtype, 3))[0].dtype());
      }
    }
  }

  @Test
  public void aSessionRunsAgainAfterJavaHasNoMemory() {
    try (Session session = Session.forOp("OneHot", Map.of("depth", 1000))) {
      assertThrows(
          OutOfMemoryError.class, () -> session.run(Tensor.allocate(DType.INT64, 100_000)));
      assertArrayEquals(
          new long[] {1, 1000}, session.run(Tensor.allocate(DType.INT64, 1))[0].shape());
    }
  }

  @Test
  public void aResultPastTheLargestBufferIsRefused() {
    try (Session session = Session.forOp("OneHot", Map.of("depth", 1000))) {
      Tensor labels = Tensor.allocate(DType.INT64, 600_000);
      assertFails("out_of_memory", "larger than a ByteBuffer", () -> session.run(labels));
    }
  }

  @Test
  public void manyInputsNeedFewLocalReferences() {
    Tensor[] parts = new Tensor[64];
    Arrays.fill(parts, floats(1));
    try (Session session = Session.forOp("Concat", Map.of("axis", 0))) {
      assertArrayEquals(new long[] {64}, session.run(parts)[0].shape());
    }
  }

  @Test
  public void closingWaitsForTheOtherThreads() throws Exception {
    Session session = Session.forOp("Sort", Map.of());
    Tensor x = Tensor.allocate(DType.FLOAT32, 10_000);
    Callable<String> runs = () -> assertThrows(IllegalStateException.class, () -> {
      for (;;) assertEquals(9_999, longs(session.run(x)[1])[9_999]);
    }).getMessage();
    ExecutorService pool = Executors.newFixedThreadPool(3);
    List<Future<String>> ends = new ArrayList<>();
    for (int i = 0; i < 3; ++i) ends.add(pool.submit(runs));
    Thread.sleep(50);
    session.close();
    session.close();
    for (Future<String> end : ends) assertEquals("the session is closed", end.get());
    pool.shutdown();
  }
}
