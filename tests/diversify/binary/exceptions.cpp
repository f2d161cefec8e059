// Each exception finds its cleanups and its handler.
// RUN: %fresh
// RUN: for build in 'g++ -O0' 'g++ -O2' 'clang++ -O2' 'clang++ -O2 -fbasic-block-sections=all' \
// RUN:     'g++ -O2 -fno-pic -no-pie -Wl,--emit-relocs' 'g++ -O2 -static-pie' 'hauberk-c++ -O2'; do \
// RUN:   echo $build; $build -w -std=c++14 %s -o program && acts-alike ./program || exit; \
// RUN: done
// RUN: FileCheck %s < actual
// CHECK:      int 3
// CHECK:      error four
// CHECK:      something
// CHECK:      unexpected
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <stdexcept>

struct Loud {
  int Number;
  ~Loud() { printf("leaving %d\n", Number); }
};

__attribute__((noinline)) static void fail(int kind) {
  Loud outer{kind};
  switch (kind) {
  case 0:
    puts("zero");
    break;
  case 1:
    putchar('\n');
    break;
  case 2:
    printf("%d\n", kind);
    break;
  case 3: {
    Loud inner{30};
    throw 3;
  }
  case 4:
    throw std::range_error("four");
  default:
    throw 5.0;
  }
}

#if __cplusplus < 201703L
__attribute__((noinline)) static void picky(int kind) throw(int, char) {
  fail(kind);
}
#endif

int main(int count, char **) { // NOLINT(bugprone-exception-escape)
  for (int kind = 0; kind < count + 5; kind++) {
    try {
      fail(kind);
    } catch (int number) {
      printf("int %d\n", number);
    } catch (const std::exception &error) {
      printf("error %s\n", error.what());
    } catch (...) {
      puts("something");
    }
  }
#if __cplusplus < 201703L
  std::set_unexpected([] {
    puts("unexpected");
    exit(0);
  });
  try {
    picky(count + 2);
  } catch (int) {
    picky(count + 3);
  }
#endif
  return 1;
}
