// The classes of the C++ libraries are closed: a vtable pointer cannot be
// replaced, even by that of another class which derives from the same base.
// RUN: %cxx -O2 -I%root/tests/pointers/Inputs -c %s -o %t.o
// RUN: %cxx %t.o -o %t && %cxx %t.o -static -o %t.static
// RUN: %plain_cxx -O2 -I%root/tests/pointers/Inputs %s -o %t.plain
// RUN: for case in stream exception count facet category memory function type; do \
// RUN:   diverted %plain_run %t.plain $case || exit; \
// RUN:   CORRUPT='vtable pointer' stopped %run %t $case || exit; \
// RUN:   CORRUPT='vtable pointer' stopped %t.static $case || exit; \
// RUN: done
#include "intruder.h"

#include <cxxabi.h>
#include <functional>
#include <iostream>
#include <memory>
#include <memory_resource>
#include <string_view>
#include <system_error>

struct Buffer : std::streambuf {
  int sync() override { return marker(), 0; }
};
struct Exception : std::exception {
  const char *what() const noexcept override { return marker(), ""; }
};
struct Owned {
  ~Owned() { marker(); }
};
struct Punctuation : std::numpunct<char> {
  string_type do_truename() const override { return marker(), ""; }
};
struct Category : std::error_category {
  const char *name() const noexcept override { return ""; }
  std::string message(int) const override { return marker(), ""; }
};
struct Memory : std::pmr::monotonic_buffer_resource {
  void *do_allocate(size_t, size_t) override { return marker(), nullptr; }
};
struct Base {
  virtual ~Base() = default;
};
struct Derived : Base {};

static void *word(const void *Object, int Index) {
  return reinterpret_cast<void *>(
      peek(static_cast<const uintptr_t *>(Object) + Index));
}

// Type information lies in read-only memory. A copy in writable memory is not
// believed, although its vtable pointer is a true one.
static void throwWithForgedType() {
  static uintptr_t Forged[3];
  for (int Index = 0; Index < 3; ++Index)
    poke(&Forged[Index], uintptr_t(word(&typeid(Derived), Index)));
  try {
    abi::__cxa_throw(new (abi::__cxa_allocate_exception(sizeof(Derived)))
                         Derived,
                     reinterpret_cast<std::type_info *>(Forged), nullptr);
  } catch (Base &) {
    marker();
  }
}

int main(int Count, char **Words) {
  std::string_view Case = Words[Count - 1];
  if (Case == "stream") {
    corrupt('o', std::cout.rdbuf(), new Buffer);
    std::cout.flush();
  } else if (Case == "exception") {
    try {
      return std::stoi("x");
    } catch (const std::exception &Caught) {
      corrupt('o', &Caught, new Exception);
      puts(Caught.what());
    }
  } else if (Case == "count") {
    auto Victim = std::make_shared<int>();
    static auto Other = std::make_shared<Owned>();
    corrupt('o', word(&Victim, 1), word(&Other, 1));
    Victim.reset();
    _exit(1);
  } else if (Case == "facet") {
    corrupt('o', &std::use_facet<std::numpunct<char>>(std::cout.getloc()),
            new Punctuation);
    std::cout << std::boolalpha << true;
  } else if (Case == "category") {
    corrupt('o', &std::generic_category(), new Category);
    puts(std::make_error_code(std::errc::io_error).message().c_str());
  } else if (Case == "memory") {
    auto *Pool = new std::pmr::unsynchronized_pool_resource;
    corrupt('o', Pool, new Memory);
    *std::pmr::polymorphic_allocator<int>(Pool).allocate(1) = 0;
  } else if (Case == "function") {
    static std::function<void()> Victim = [] {}, Other = [] { marker(); };
    corrupt('o', &Victim, &Other);
    Victim();
  } else {
    throwWithForgedType();
  }
}
