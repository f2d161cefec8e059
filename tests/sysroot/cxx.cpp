// The C++ libraries work in each kind of link, with no flag but the target and
// the sysroot.
// RUN: hauberk-c++ --target=%target --sysroot=%sysroot -std=c++20 -O2 -Werror -c %s -o %t.o
// RUN: hauberk-c++ --target=%target --sysroot=%sysroot -Werror %t.o -latomic -o %t && %run %t
// RUN: llvm-readelf -d %t | FileCheck %s
// CHECK: [libatomic.so.1]
// CHECK: [libc++.so.1]
// CHECK: [libc++abi.so.1]
// CHECK: [libunwind.so.1]
// CHECK: [libc.so]
// RUN: %cxx %t.o -latomic -static -o %t && %t
// RUN: hauberk audit --require default %t > %t.audit && not grep open-type %t.audit
// RUN: %cxx %t.o -latomic -static-pie -o %t.pie && cmp %t %t.pie
// RUN: %cxx %t.o -latomic -static -no-pie -o %t && %t
// RUN: llvm-readelf -h %t | grep EXEC
// RUN: %cxx %t.o -latomic -static -Wl,-z,norelro -o %t && %t
// RUN: %cxx %t.o -latomic -Wl,-z,norelro -o %t && %run %t
// RUN: %cxx %t.o -latomic -static -Wl,--gc-sections,--icf=all -o %t && %run %t
// RUN: %cxx %t.o -latomic -static-libstdc++ -static-libgcc -o %t && %run %t
// RUN: llvm-readelf -d %t | not grep -e libc++ -e libunwind
// RUN: %cc %t.o -latomic -lstdc++ -o %t && %run %t
// RUN: %cxx %t.o -latomic --rtlib=compiler-rt --unwindlib=libunwind -static -o %t -Wl,--trace > %t.inputs && %t
// RUN: not grep /lib/clang/ %t.inputs
// RUN: %cxx -std=c++20 -O2 -flto %s -latomic -static -o %t && %t
// RUN: %cxx -std=c++20 %s -latomic -o %t && %run %t
//
// Hardened and plain code mix, in both directions.
// RUN: %plain_cxx %t.o -latomic -o %t && %plain_run %t
// RUN: %plain_cxx -std=c++20 -O2 -c %s -o %t.o
// RUN: %plain_cxx %t.o -latomic -o %t && %plain_run %t && %run %t
// RUN: %cxx %t.o -latomic -static -o %t && %t
// RUN: %cxx %t.o -latomic -o %t && %run %t
// RUN: %cxx -std=c++20 -fhauberk=light %s -latomic -o %t && %run %t
// RUN: llvm-readelf -S %sysroot/usr/lib/{*crt*.o,libgcc.a} | not grep hauberk_types
// RUN: %cxx -std=c++20 -fhauberk=light %s -latomic -static-libgcc -o %t && %run %t
// RUN: %cxx -std=c++20 -fhauberk=light %s -latomic -static -o %t && %t
#include "testing.h"

#include <atomic>
#include <filesystem>
#include <fstream>
#include <functional>
#include <future>
#include <iostream>
#include <locale>
#include <memory_resource>
#include <sstream>
#include <vector>

struct Left {
  virtual ~Left() = default;
};
struct Right {
  virtual ~Right() = default;
};
struct Error : virtual Left, virtual Right, std::runtime_error {
  Error() : runtime_error("mine") {}
};

template <typename Expected, typename Action>
static bool throws(const Action &Act) {
  try {
    Act();
  } catch (const Expected &) {
    return true;
  }
  return false;
}

static void exceptions() {
  EXPECT(throws<Right>([] { throw Error(); }));
  EXPECT(throws<std::logic_error>([] { return std::vector<int>().at(1); }));
  EXPECT(throws<std::bad_function_call>(std::function<void()>()));
  EXPECT(throws<const Left *>([] { throw static_cast<Error *>(nullptr); }));
  EXPECT(throws<Error>(
      [] { std::rethrow_exception(std::make_exception_ptr(Error())); }));
  EXPECT(throws<int>([] {
    int Numbers[] = {2, 1};
    qsort(Numbers, 2, sizeof(int),
          [](const void *, const void *) -> int { throw 1; });
  }));
}

static void typeInformation() {
  Error Object;
  Left Other, *Whole = &Object, *Part = &Other;
  Whole = OPAQUE(Whole), Part = OPAQUE(Part);
  EXPECT(dynamic_cast<Right *>(Whole) == &Object);
  EXPECT(typeid(*Whole) == typeid(Error));
  EXPECT(throws<std::bad_cast>([&] { (void)dynamic_cast<Right &>(*Part); }));
}

struct Grouped : std::numpunct<char> {
  std::string do_grouping() const override { return "\3"; }
};

static void streams(const std::filesystem::path &File) {
  std::ostringstream Text;
  Text.imbue(std::locale(std::locale("C.UTF-8"), new Grouped));
  Text << 1234567 << ' ' << 0.5L;
  std::ofstream(File) << Text.str();
  std::string Line;
  std::getline(std::ifstream(File), Line);
  EXPECT(Line == "1,234,567 0.5" && std::filesystem::remove(File));
  EXPECT(throws<std::system_error>([&] { return file_size(File); }));
  EXPECT(std::cout << Line << '\n');
}

static void threads() {
  static std::atomic<int> Ended;
  struct Counter {
    ~Counter() { ++Ended; }
  };
  std::thread([] { thread_local Counter Local; }).join();
  EXPECT(Ended == 1);
  auto Later = std::async(std::launch::async, [] { throw Error(); });
  EXPECT(throws<Error>([&] { Later.get(); }));
  std::once_flag Once;
  std::call_once(Once, [] { ++Ended; });
  EXPECT(Ended == 2);
}

static void builtins() {
  __int128 Large = static_cast<__int128>(1) << 100;
  EXPECT(OPAQUE(Large) / OPAQUE(Large / 4) == 4);
  struct Wide {
    long Words[5];
  };
  static std::atomic<Wide> Shared;
  Shared = Wide{{1, 2, 3, 4, 5}};
  EXPECT(Shared.load().Words[4] == 5);
}

int main(int, char **Words) try {
  exceptions();
  typeInformation();
  streams(std::string(Words[0]) + ".txt");
  threads();
  builtins();
  std::pmr::monotonic_buffer_resource Pool;
  EXPECT(std::pmr::vector<int>(1000, 1, &Pool).back() == 1);
} catch (...) {
  return 1;
}
