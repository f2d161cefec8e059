// LLVM makes a choice between the pointers 0 and 1 from the byte of a `bool`,
// which an intruder can set to anything.
// RUN: hauberk-c++ -O2 -shared -fPIC %s -o %t && \
// RUN:   hauberk audit --policy %inputs/any-share.toml --require pointers %t
#include <csignal>

struct Shape {
  virtual int area();
  virtual int girth();
};

void ignore(const bool *Wanted) {
  signal(SIGPIPE, *Wanted ? SIG_IGN : SIG_DFL);
}

int measure(Shape *S, const bool *Inside) {
  return (S->*(*Inside ? &Shape::girth : &Shape::area))();
}
