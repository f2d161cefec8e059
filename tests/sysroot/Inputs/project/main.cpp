#include <future>

// Only pkg-config knows where this header is.
#if __has_include(<answer.h>)
#include <answer.h>
#define FOUND true
#else
extern "C" int answer();
#define FOUND false
#endif

extern "C" int call(int (*Function)());

int main() { return !FOUND || std::async(call, answer).get() != 42; }
