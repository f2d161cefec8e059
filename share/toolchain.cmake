# Builds a CMake project with the Hauberk that this file was installed with:
#
#     cmake -B build --toolchain PREFIX/share/hauberk/toolchain.cmake
#
# It names no system, so CMake does not take the build for a cross build.

get_filename_component(_hauberk_file "${CMAKE_CURRENT_LIST_FILE}" REALPATH)
get_filename_component(_hauberk_bin "${_hauberk_file}/../../../bin" ABSOLUTE)
if(NOT EXISTS "${_hauberk_bin}/hauberk-cc")
  message(FATAL_ERROR
    "There is no hauberk-cc in '${_hauberk_bin}'. "
    "Use this file where it was installed, or through a symbolic link.")
endif()

set(CMAKE_C_COMPILER "${_hauberk_bin}/hauberk-cc")
set(CMAKE_CXX_COMPILER "${_hauberk_bin}/hauberk-c++")
unset(_hauberk_file)
unset(_hauberk_bin)
