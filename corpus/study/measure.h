// What the experiments share: tables of functions that differ in one number.

#pragma once

#include <string_view>
#include <utility>

// After this the compiler cannot prove a buffer safe, so it gets a cookie.
#define ESCAPE(buffer) __asm__ volatile("" : : "r"(buffer) : "memory")

using Function = void (*)();

// Its loop is the same code, at the same place in a cache line, with cookies
// and without. So only the place of the data can change its time.
void fill(int *buffer, int length);

// Gives Case<number>::run, for a number among the first Count multiples of
// Step.
template <template <int> class Case, int Step, int Count>
Function find(int number) {
  return [number]<int... Index>(std::integer_sequence<int, Index...>) {
    static constexpr Function cases[] = {Case<(Index + 1) * Step>::run...};
    int index = number / Step - 1;
    bool exists = number % Step == 0 && index >= 0 && index < Count;
    return exists ? cases[index] : nullptr;
  }(std::make_integer_sequence<int, Count>());
}

// Each experiment defines this. It gives nothing for an unknown case.
Function choose(std::string_view kind, int number);
