// Every calling convention that clang has on x86-64 Linux.
#ifndef CONVENTIONS_H
#define CONVENTIONS_H

#define EACH_CONVENTION(X)                                                     \
  X(sysv_abi)                                                                  \
  X(ms_abi)                                                                    \
  X(vectorcall) X(regcall) X(preserve_most) X(preserve_all) X(preserve_none)   \
      X(intel_ocl_bicc) X(swiftcall) X(swiftasynccall)

#endif
