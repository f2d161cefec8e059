// Frames that grow across page boundaries. The number is the size in bytes.

#include "measure.h"

template <int Bytes> struct OwnLoop {
  static void run() {
    int buffer[Bytes / sizeof(int)];
    for (unsigned index = 0; index < Bytes / sizeof(int); index++)
      buffer[index] = 1;
    ESCAPE(buffer);
  }
};

template <int Bytes> struct SharedLoop {
  static void run() {
    int buffer[Bytes / sizeof(int)];
    fill(buffer, Bytes / sizeof(int));
  }
};

Function choose(std::string_view kind, int bytes) {
  constexpr int STEP = 32, COUNT = 448;
  return kind == "own" ? find<OwnLoop, STEP, COUNT>(bytes)
                       : find<SharedLoop, STEP, COUNT>(bytes);
}
