#!/bin/sh
# CMake reads and writes JSON with JsonCpp, and CTest runs its children with libuv.
set -eu
cat >CMakePresets.json <<'END'
{"version": 3, "configurePresets": [{"name": "it", "binaryDir": "out", "cacheVariables": {"LIST": "[1, {\"a\": 2.5}]"}}]}
END
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.25)
project(it NONE)
string(JSON changed SET "${LIST}" 1 b "[null, true]")
string(JSON broken ERROR_VARIABLE error GET "{\"a\": }" a)
file(WRITE out/result "${changed} ${error}\n")
enable_testing()
foreach(number RANGE 20)
  add_test(NAME echo-${number} COMMAND echo ${number})
endforeach()
END
mkdir -p out/.cmake/api/v1/query
touch out/.cmake/api/v1/query/codemodel-v2
cmake --preset it >&2
cat out/result out/.cmake/api/v1/reply/codemodel-v2-*
ctest --test-dir out --show-only=json-v1
ctest --test-dir out --parallel 4 >&2
