# The settings for compiler-rt's builtins.

include("${CMAKE_CURRENT_LIST_DIR}/common.cmake")

choose(LLVM_RUNTIMES_BUILD ON)
choose(COMPILER_RT_DEFAULT_TARGET_ONLY ON)
choose(COMPILER_RT_BUILD_CRT OFF)
