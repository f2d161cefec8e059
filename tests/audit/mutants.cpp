// Removing or weakening any one check of a code pointer makes the audit fail.
//
// DEFINE: %{mutate} = hauberk-c++ -std=c++20 $flags %s -o %t && %t && mutants.py %t 120
// RUN: flags=-O2 && %{mutate}
// RUN: %if thorough %{ for flags in -O0 -Os '-O3 -flto' '-O2 -fno-pic -no-pie'; do \
// RUN:   %{mutate} || exit; done %}

#define APART __attribute__((noinline))
#define CASE(number)                                                           \
  case number:                                                                 \
    return sink * (number) + work(N + (number))
#define THREE_CASES(first)                                                     \
  CASE(first);                                                                 \
  CASE((first) + 1);                                                           \
  CASE((first) + 2)

using Hook = int (*)(int);
volatile int sink;

APART int work(int n) { return sink + n; }
template <int N> int scale(int n) { return n * N; }

struct Shape {
  virtual int area(int n) = 0;
  virtual int edge(int n) { return n; }
};
template <int N> struct Square : Shape {
  int area(int n) override { return n * N; }
};

template <int N> struct Uses {
  Hook hook = scale<N>, spare = work;
  int (Shape::*member)(int) = &Shape::edge;

  APART int call(int n) { return hook(n) + N; }
  APART int tail(int n) { return spare(n + N); }
  APART Hook leave() { return N % 2 ? hook : spare; }
  APART void copy(Uses &from) { hook = from.spare; }
  APART int dispatch(Shape &shape) {
    return shape.area(N) + (shape.*member)(N);
  }

  // The last argument lies on the stack.
  APART static int many(int a, int b, int c, int d, int e, int f, int g, int h,
                        Hook hook) {
    return hook(a + b + c + d + e + f + g + h) + N;
  }

  APART static int hold(Hook hook, int n) {
    for (int i = 0; i < n; ++i)
      sink = hook(work(i + N));
    return n;
  }

  APART static int choose(int n) {
    switch (n) {
    case 0:
      return work(N) + 1;
    case 1:
      return sink;
    case 2:
      return work(sink) * N;
    case 3:
      return sink + N;
    case 4:
      return sink * sink;
    default:
      return 0;
    }
  }

  // For arm64, LLVM makes a table only of many cases, and this has one bound.
  APART static int pick(int n) {
    switch (n) {
      THREE_CASES(0);
      THREE_CASES(3);
      THREE_CASES(6);
      THREE_CASES(9);
      THREE_CASES(12);
    default:
      __builtin_unreachable();
    }
  }

  APART static int interpret(const unsigned *code) {
    static void *const labels[] = {&&add, &&call, &&end};
    int sum = N;
    goto *labels[*code++];
  add:
    sum += sink;
    goto *labels[*code++];
  call:
    sum = work(sum);
    goto *labels[*code++];
  end:
    return sum;
  }

  static int all(int n) {
    Uses first, second;
    Square<N> square;
    unsigned code[] = {0, static_cast<unsigned>(n), 2};
    first.copy(second);
    sink = many(n, sink, sink, sink, sink, sink, sink, sink, first.leave());
    return first.call(n) + first.tail(n) + first.dispatch(square) +
           hold(second.leave(), n) + choose(n) + pick(n) + interpret(code);
  }
};

int main(int count, char **) {
  return Uses<2>::all(count) + Uses<3>::all(count) + Uses<4>::all(count) == 0;
}
