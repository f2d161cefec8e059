// Every operator new.
// RUN: %zero/shape %t %s

#include "shape.h"

#include <new>

struct Padded {
  char kind = 1;
  long id = 2;
};
struct Whole {
  long kind = 1, id = 2;
};
struct alignas(64) Wide {
  char kind = 1;
};

template <typename T> void sendAndDelete(T *object) {
  SEND(object, sizeof *object);
  delete object;
}

static void leaky(void) {
  sendAndDelete(new Padded);                // zeroed
  sendAndDelete(new (std::nothrow) Padded); // zeroed
  sendAndDelete(new Wide);                  // zeroed
  sendAndDelete(new (std::nothrow) Wide);   // zeroed
  int size = five;
  char *array = new char[size]; // zeroed
  SEND(array, size);
  delete[] array;
}

static void safe(void) {
  sendAndDelete(new Whole);
  int size = five;
  char *array = new char[size]();
  SEND(array, size);
  delete[] array;
}
