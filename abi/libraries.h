// How the C++ libraries call themselves. Like libc, neither has a class without
// type information.
#ifndef HAUBERK_ABI_LIBRARIES_H
#define HAUBERK_ABI_LIBRARIES_H

#define GNU_CXX_NAME_PREFIX "libstdc++.so."
#define LLVM_CXX_NAME_PREFIX "libc++.so."

#endif
