// Virtual calls while an object is built or destroyed, for each way in which
// clang sets the vtable pointers: from constants, from the VTT, from both, and
// once more before a base whose initialiser uses `this`.
// RUN: each-level runs %t %s
#include "handlers.h"

struct Shared {
  virtual void shared() {}
  long Padding = 0;
};
struct Plain {
  long Padding = 0;
};
struct First {
  First(void * = nullptr) {}
  virtual int first() { return 1; }
};
struct Second {
  Second(void * = nullptr) {}
  virtual int second() { return 2; }
};

NOINLINE void use(First *A, Second *B) {
  EXPECT(A->first() + B->second() == 3);
}

struct User {
  First *A;
  Second *B;
  ~User() { use(A, B); }
};

template <typename Virtual> struct Once : First, Second, virtual Virtual {
  Once() { use(this, this); }
  ~Once() { use(this, this); }
};
template <typename Virtual> struct Twice : First, Second, virtual Virtual {
  Twice() : First(this) { use(this, this); }
  // The destructor is empty, but the member's is not.
  User Member{this, this};
};
template <typename Virtual> struct Thrice : First, Second, virtual Virtual {
  Thrice() : First(this), Second(this) { use(this, this); }
};

// Its parameter is no VTT.
struct Copier : First, Second {
  void *Kept, *More;
  Copier(void **From) : First(this), Kept(From[0]), More(From[1]) {
    use(this, this);
  }
};

template <typename T> void buildAloneAndAsBase() {
  struct Derived : T {};
  T Alone;
  Derived Whole;
  use(&Alone, &Alone), use(&Whole, &Whole);
}

template <typename Virtual> void buildAll() {
  buildAloneAndAsBase<Once<Virtual>>();
  buildAloneAndAsBase<Twice<Virtual>>();
  buildAloneAndAsBase<Thrice<Virtual>>();
}

int main() {
  buildAll<Shared>();
  buildAll<Plain>();
  void *Words[] = {Words, nullptr};
  EXPECT(Copier(Words).Kept == Words);
}
