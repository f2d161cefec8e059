import java.util.function.IntUnaryOperator;

/** Calls the native library, which calls back. */
public class Host {
  static native long open(int factor);
  static native int apply(long handle, int value);
  static native void close(long handle);
  static native int callBack(IntUnaryOperator step, int value);
  static native int callBackOnThread(IntUnaryOperator step, int value);
  static native int collections();

  static int depth(int left) {
    return left == 0 ? 0 : 1 + callBack(Host::depth, left - 1);
  }

  static int endless(int value) {
    return endless(value + 1) + 1;
  }

  public static void main(String[] arguments) {
    System.loadLibrary("native");
    long handle = open(3);
    // Often enough for the JIT compiler to take over.
    long sum = 0;
    for (int i = 0; i < 100_000; i++) {
      sum += callBack(value -> apply(handle, value), i);
    }
    System.out.println(sum + " " + depth(50) + " " + callBackOnThread(Host::depth, 5));

    // The JVM finds the last two by signals, with native frames on the stack.
    int[] none = null;
    IntUnaryOperator[] failing = {value -> apply(handle, -1), value -> none[value], Host::endless};
    for (IntUnaryOperator step : failing) {
      try {
        callBack(step, 0);
      } catch (RuntimeException | StackOverflowError thrown) {
        System.out.println(thrown.getClass());
      }
    }
    close(handle);
    System.gc();
    System.out.println(collections() > 0);
  }
}
