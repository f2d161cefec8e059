# Builds a CMake project for the sysroot that this file is in:
#
#     cmake -B build --toolchain SYSROOT/toolchain.cmake
#
# hauberk-cc comes from the PATH, or from -DHAUBERK_CC=FILE.

get_filename_component(_hauberk_root "${CMAKE_CURRENT_LIST_FILE}" REALPATH)
get_filename_component(CMAKE_SYSROOT "${_hauberk_root}" DIRECTORY)
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR @PROCESSOR@)

find_program(HAUBERK_CC hauberk-cc NO_CMAKE_FIND_ROOT_PATH)
if(NOT HAUBERK_CC)
  message(FATAL_ERROR "Cannot find hauberk-cc. Put it on the PATH, or give -DHAUBERK_CC=FILE.")
endif()
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES HAUBERK_CC)
get_filename_component(_hauberk_bin "${HAUBERK_CC}" REALPATH)
get_filename_component(_hauberk_bin "${_hauberk_bin}" DIRECTORY)
set(CMAKE_C_COMPILER "${_hauberk_bin}/hauberk-cc" @FLAGS@)
set(CMAKE_CXX_COMPILER "${_hauberk_bin}/hauberk-c++" @FLAGS@)
foreach(_hauberk_language C CXX ASM)
  set(CMAKE_${_hauberk_language}_COMPILER_TARGET @TARGET@)
endforeach()

# This machine's binutils may not read the files, so take those beside LLVM's archiver.
get_filename_component(_hauberk_llvm "${_hauberk_bin}/hauberk-llvm-ar" REALPATH)
get_filename_component(_hauberk_llvm "${_hauberk_llvm}" DIRECTORY)
foreach(_hauberk_tool strip objcopy objdump nm)
  string(TOUPPER "CMAKE_${_hauberk_tool}" _hauberk_variable)
  set(${_hauberk_variable} "${_hauberk_llvm}/llvm-${_hauberk_tool}" CACHE FILEPATH "For the target's files")
endforeach()

set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(_hauberk_kind LIBRARY INCLUDE PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${_hauberk_kind} ONLY)
endforeach()
set(PKG_CONFIG_EXECUTABLE "${CMAKE_SYSROOT}/tools/@TARGET@-pkg-config" CACHE FILEPATH "For the sysroot's libraries")
# For try_run and ctest.
if(NOT DEFINED CMAKE_CROSSCOMPILING_EMULATOR)
  set(CMAKE_CROSSCOMPILING_EMULATOR "${CMAKE_SYSROOT}/tools/@TARGET@-run")
endif()

foreach(_hauberk_name root bin llvm variable)
  unset(_hauberk_${_hauberk_name})
endforeach()
