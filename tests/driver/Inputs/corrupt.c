// Overwrites its own return address. Unprotected, it prints "diverted".

#include <unistd.h>

#ifdef __cplusplus
extern "C" void corrupt(void);
#endif

#ifdef __x86_64__
__attribute__((force_align_arg_pointer))
#endif
static void diverted(void) {
  static const char message[] = "diverted\n";
  _exit(write(STDOUT_FILENO, message, sizeof message - 1) < 0);
}

__attribute__((noinline)) void corrupt(void) {
  void (*volatile * frame)(void) =
      (void (*volatile *)(void))__builtin_frame_address(0);
  frame[1] = diverted;
}
