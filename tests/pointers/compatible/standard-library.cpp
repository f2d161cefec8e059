// Templates that keep code pointers, and objects that libstdc++ itself builds.
// RUN: for level in -O2 %if thorough %{ -O0 '-O2 -static' '-O1 -fhauberk-strict' %}; do \
// RUN:   hauberk-c++ -std=c++20 -fhauberk-verify -pthread $level %s -o %t && %t || exit; \
// RUN: done
#include "handlers.h"

#include <algorithm>
#include <any>
#include <atomic>
#include <filesystem>
#include <functional>
#include <future>
#include <iostream>
#include <map>
#include <memory>
#include <optional>
#include <sstream>
#include <variant>
#include <vector>

struct Widget {
  virtual int run(int Value) { return Value + 3; }
  virtual ~Widget() = default;
};

struct Counter : std::streambuf {
  int overflow(int Character) override { return ++Count, Character; }
  int Count = 0;
};

NOINLINE std::optional<handler> maybe() { return two; }

static void functions() {
  Widget Object;
  std::vector<std::function<int(int)>> All;
  for (int I = 0; I < 9; ++I) {
    All.emplace_back(one);
    All.emplace_back([Run = &two](int Value) { return Run(Value); });
    All.emplace_back(std::bind(&Widget::run, &Object, std::placeholders::_1));
  }
  All[0].swap(All[1]);
  auto Copy = All;
  EXPECT(Copy[0](0) == 2 && Copy[1](0) == 1 && Copy[26](0) == 3);
  EXPECT(through(Copy[1].target<handler>()) == 1);
  std::function<int(Widget &, int)> Method = &Widget::run,
                                    Moved = std::move(Method);
  EXPECT(Moved(Object, 0) == 3);
}

static void containers() {
  std::vector<handler> Pointers(40, one);
  Pointers.insert(Pointers.begin() + 3, 30, two);
  std::sort(Pointers.begin(), Pointers.end());
  for (handler &Each : Pointers)
    EXPECT(through(&Each));
  std::map<int, handler> Map{{1, one}, {2, two}};
  std::variant<int, handler, small> Variant = small{1, two}, Other = Variant;
  std::any Any = &one, AnyCopy = Any;
  std::tuple Tuple{1, maybe()};
  std::atomic<handler> Atomic{one};
  handler Expected = two;
  Atomic.compare_exchange_strong(Expected, two);
  EXPECT(Map[2](0) == 2 && std::get<small>(Other).run(0) == 2 &&
         Expected(0) == 1);
  EXPECT(std::any_cast<handler>(AnyCopy)(0) == 1 &&
         std::get<1>(Tuple).value_or(one)(0) == 2);
  EXPECT(Atomic.exchange(two)(0) == 1 && Atomic.load()(0) == 2);
  std::unique_ptr<void, void (*)(void *)> Block(malloc(1), free),
      Next = std::move(Block);
}

static void builtInside() {
  std::cout << 1 << '\n' << std::flush;
  std::stringstream Text("12");
  int Number = 0;
  EXPECT(Text >> Number && Text.rdbuf()->pubsync() == 0);
  Counter Buffer;
  std::ostream(&Buffer) << Number;
  EXPECT(Buffer.Count == 2);
  try {
    std::vector<int>().at(OPAQUE(1)) = 1;
  } catch (const std::exception &Error) {
    EXPECT(*Error.what() && dynamic_cast<const std::out_of_range *>(&Error));
  }
  EXPECT(std::filesystem::directory_iterator("/") !=
         std::filesystem::directory_iterator());
  EXPECT(!std::generic_category().message(1).empty());
  std::thread(one, 0).join();
  EXPECT(std::async(&Widget::run, std::make_shared<Widget>(), 0).get() == 3);
}

int main() try {
  functions();
  containers();
  builtInside();
} catch (...) {
  return 1;
}
