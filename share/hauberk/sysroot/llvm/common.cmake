# The settings of both of LLVM's builds.

macro(choose name value)
  set(${name} "${value}" CACHE STRING "")
endmacro()

choose(CMAKE_SYSTEM_NAME Linux)
choose(CMAKE_BUILD_TYPE Release)
choose(CMAKE_INSTALL_PREFIX /usr)
choose(CMAKE_POSITION_INDEPENDENT_CODE ON)
# There is no C++ library yet, and no libc to link with.
choose(CMAKE_CXX_FLAGS "${CMAKE_C_FLAGS} -nostdinc++")
choose(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
# This machine's LLVM must not lend its settings.
choose(CMAKE_DISABLE_FIND_PACKAGE_LLVM ON)
choose(CMAKE_DISABLE_FIND_PACKAGE_Clang ON)
choose(LLVM_ENABLE_PER_TARGET_RUNTIME_DIR OFF)
