// The facts of musl, which has no FORTIFY.

#ifndef HAUBERK_TARGET_MUSL_MUSL_H
#define HAUBERK_TARGET_MUSL_MUSL_H

#include "target/Libc.h"

namespace hauberk::musl {

inline constexpr llvm::StringLiteral Aborts[] = {"__assert_fail"},
                                     SignedTables[] = {"__init_array_start",
                                                       "__init_array_end",
                                                       "__fini_array_start",
                                                       "__fini_array_end"};

inline constexpr Libc Facts{Aborts, "", "_FORTIFY_SOURCE",
                            {},     {}, SignedTables};

} // namespace hauberk::musl

#endif
