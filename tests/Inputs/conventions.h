// Every calling convention that clang has on Linux.
#ifndef CONVENTIONS_H
#define CONVENTIONS_H

#ifdef __x86_64__
// With AVX-512, plain clang itself rejects this one's stack arguments.
#ifdef __AVX512F__
#define OPENCL(X)
#else
#define OPENCL(X) X(intel_ocl_bicc)
#endif

#define OWN_CONVENTIONS(X) X(sysv_abi) X(vectorcall) X(regcall) OPENCL(X)
#else
#define OWN_CONVENTIONS(X) X(cdecl) X(aarch64_vector_pcs)
#endif

// clang-format off
#define EACH_CONVENTION(X)                                                     \
  OWN_CONVENTIONS(X) X(ms_abi)                                                 \
  X(preserve_most) X(preserve_all) X(preserve_none)                            \
  X(swiftcall) X(swiftasynccall)
// clang-format on

#endif
