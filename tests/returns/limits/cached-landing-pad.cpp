// Limit: between its two phases, the C++ library keeps the address of the
// handler in the exception's header, which is writable.
// RUN: hauberk-c++ -O2 %no_pads %s -o %t && diverted %t
#include "testing.h"

#include <unwind.h>

static void *Thrown;

struct Error {
  Error() { Thrown = this; }
};

// The end of `__cxa_exception`, from the Itanium C++ ABI.
struct Header {
  void *volatile CatchTemp;
  void *AdjustedPtr;
  _Unwind_Exception UnwindHeader;
};

struct Corrupting {
  ~Corrupting() {
    static_cast<Header *>(Thrown)[-1].CatchTemp = (void *)marker;
  }
};

NOINLINE void victim() {
  Corrupting Local;
  throw Error();
}

int main() {
  try {
    victim();
  } catch (const Error &) {
    return 1;
  }
}
