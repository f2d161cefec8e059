# Builds a CMake project for arm64 Linux, with the Hauberk that this file was installed with:
#
#     cmake -B build --toolchain PREFIX/share/hauberk/toolchain-aarch64.cmake
#
# Libraries come from Debian's folders for arm64, or from the tree that -DCMAKE_SYSROOT= names.

get_filename_component(_hauberk_share "${CMAKE_CURRENT_LIST_FILE}" REALPATH)
get_filename_component(_hauberk_share "${_hauberk_share}" DIRECTORY)
if(NOT EXISTS "${_hauberk_share}/toolchain.cmake")
  message(FATAL_ERROR
    "There is no toolchain.cmake in '${_hauberk_share}'. "
    "Use this file where it was installed, or through a symbolic link.")
endif()
include("${_hauberk_share}/toolchain.cmake")

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_LIBRARY_ARCHITECTURE aarch64-linux-gnu)
set(CMAKE_C_COMPILER_TARGET aarch64-linux-gnu)
set(CMAKE_CXX_COMPILER_TARGET aarch64-linux-gnu)
set(CMAKE_ASM_COMPILER_TARGET aarch64-linux-gnu)

# This machine's binutils cannot read the files, so take those beside LLVM's archiver.
get_filename_component(_hauberk_llvm "${_hauberk_share}/../../bin/hauberk-llvm-ar" REALPATH)
get_filename_component(_hauberk_llvm "${_hauberk_llvm}" DIRECTORY)
foreach(_hauberk_tool strip objcopy objdump nm)
  string(TOUPPER "CMAKE_${_hauberk_tool}" _hauberk_variable)
  set(${_hauberk_variable} "${_hauberk_llvm}/llvm-${_hauberk_tool}" CACHE FILEPATH "For arm64 files")
endforeach()

if(CMAKE_SYSROOT)
  set(_hauberk_root "${CMAKE_SYSROOT}")
  set(ENV{PKG_CONFIG_SYSROOT_DIR} "${CMAKE_SYSROOT}")
  set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
  foreach(_hauberk_kind LIBRARY INCLUDE PACKAGE)
    set(CMAKE_FIND_ROOT_PATH_MODE_${_hauberk_kind} ONLY)
  endforeach()
else()
  set(_hauberk_root /usr/aarch64-linux-gnu)
  list(APPEND CMAKE_SYSTEM_PREFIX_PATH ${_hauberk_root})
endif()
if(NOT DEFINED ENV{PKG_CONFIG_LIBDIR})
  set(ENV{PKG_CONFIG_LIBDIR}
    "${CMAKE_SYSROOT}/usr/lib/aarch64-linux-gnu/pkgconfig:${CMAKE_SYSROOT}/usr/share/pkgconfig")
  if(CMAKE_SYSROOT)
    set(ENV{PKG_CONFIG_LIBDIR} "$ENV{PKG_CONFIG_LIBDIR}:${CMAKE_SYSROOT}/usr/lib/pkgconfig")
  endif()
endif()

# For try_run and ctest. QEMU's own cipher for pointer authentication is much quicker than Arm's.
find_program(HAUBERK_QEMU NAMES qemu-aarch64 qemu-aarch64-static)
if(HAUBERK_QEMU AND NOT DEFINED CMAKE_CROSSCOMPILING_EMULATOR)
  set(CMAKE_CROSSCOMPILING_EMULATOR "${HAUBERK_QEMU}" -cpu max,pauth-impdef=on -L "${_hauberk_root}")
endif()

foreach(_hauberk_name share llvm variable root)
  unset(_hauberk_${_hauberk_name})
endforeach()
