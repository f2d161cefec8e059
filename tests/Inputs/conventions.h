// Every calling convention that clang has on x86-64 Linux.
#ifndef CONVENTIONS_H
#define CONVENTIONS_H

// With AVX-512, plain clang itself rejects this one's stack arguments.
#ifdef __AVX512F__
#define OPENCL(X)
#else
#define OPENCL(X) X(intel_ocl_bicc)
#endif

// clang-format off
#define EACH_CONVENTION(X)                                                     \
  X(sysv_abi) X(ms_abi) X(vectorcall) X(regcall) OPENCL(X)                     \
  X(preserve_most) X(preserve_all) X(preserve_none)                            \
  X(swiftcall) X(swiftasynccall)
// clang-format on

#endif
