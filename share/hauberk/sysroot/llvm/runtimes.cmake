# The settings for libunwind, libc++abi and libc++.

include("${CMAKE_CURRENT_LIST_DIR}/common.cmake")

choose(LLVM_ENABLE_RUNTIMES "libunwind;libcxxabi;libcxx")
choose(LLVM_DEFAULT_TARGET_TRIPLE "${CMAKE_C_COMPILER_TARGET}")
choose(LLVM_INCLUDE_TESTS OFF)
choose(LLVM_INCLUDE_DOCS OFF)
foreach(library LIBUNWIND LIBCXXABI LIBCXX)
  choose(${library}_ENABLE_SHARED OFF)
  choose(${library}_INCLUDE_TESTS OFF)
endforeach()
choose(LIBCXX_INCLUDE_BENCHMARKS OFF)
choose(LIBCXX_HAS_MUSL_LIBC ON)
choose(LIBCXXABI_USE_LLVM_UNWINDER ON)
# Without a link, CMake takes every function to exist. musl has no such function.
choose(LIBCXXABI_HAS_CXA_THREAD_ATEXIT_IMPL OFF)
# These are for work on the libraries, and print traces if the environment asks.
choose(LIBUNWIND_ENABLE_ASSERTIONS OFF)
choose(LIBCXXABI_ENABLE_ASSERTIONS OFF)
