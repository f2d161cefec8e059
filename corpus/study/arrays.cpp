// One array sets the frame's size and another the work. The number is the
// bytes of the one that changes.

#include "measure.h"

template <int IdleBytes, int BusyBytes> struct Two {
  static void run() {
    char idle[IdleBytes];
    int busy[BusyBytes / sizeof(int)];
    ESCAPE(idle);
    fill(busy, BusyBytes / sizeof(int));
  }
};

template <int Bytes> using IdleGrows = Two<Bytes, 400>;
template <int Bytes> using BusyGrows = Two<1400, Bytes>;

Function choose(std::string_view kind, int bytes) {
  constexpr int STEP = 32, COUNT = 192;
  return kind == "idle" ? find<IdleGrows, STEP, COUNT>(bytes)
                        : find<BusyGrows, STEP, COUNT>(bytes);
}
