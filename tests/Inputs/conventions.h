// Every calling convention that clang has on x86-64 Linux.
#ifndef CONVENTIONS_H
#define CONVENTIONS_H

// clang-format off
#define EACH_CONVENTION(X)                                                     \
  X(sysv_abi) X(ms_abi) X(vectorcall) X(regcall) X(intel_ocl_bicc)             \
  X(preserve_most) X(preserve_all) X(preserve_none)                            \
  X(swiftcall) X(swiftasynccall)
// clang-format on

#endif
