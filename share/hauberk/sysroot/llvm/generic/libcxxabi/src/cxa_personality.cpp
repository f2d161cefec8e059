// libc++abi finds a handler in an exception's first phase, and keeps its
// address in the exception for the second. Destructors run in between, and a
// stray write there would choose where the unwinder jumps. So the handler's
// frame is searched again, right before that address is used.
#include <stdint.h>
#include <unwind.h>

using Personality = _Unwind_Reason_Code(int, _Unwind_Action, uint64_t,
                                        _Unwind_Exception *, _Unwind_Context *);

namespace __cxxabiv1 {
extern "C" {
static Personality caching_personality;
}
} // namespace __cxxabiv1

#define __gxx_personality_v0 caching_personality
#include "cxa_personality.cpp.replaced"
#undef __gxx_personality_v0

extern "C" _LIBCXXABI_FUNC_VIS _Unwind_Reason_Code
__gxx_personality_v0(int version, _Unwind_Action actions, uint64_t kind,
                     _Unwind_Exception *exception, _Unwind_Context *frame) {
  using __cxxabiv1::caching_personality;
  if (actions == (_UA_CLEANUP_PHASE | _UA_HANDLER_FRAME) &&
      caching_personality(version, _UA_SEARCH_PHASE, kind, exception, frame) !=
          _URC_HANDLER_FOUND)
    return _URC_FATAL_PHASE2_ERROR;
  return caching_personality(version, actions, kind, exception, frame);
}
