// A system call at which a thread can be cancelled. It may block for long, so
// it is in C, where the compiler holds the return address in a register.
//
// The handler of the cancelling signal moves a thread to __cp_cancel if it is
// between __cp_begin and __cp_end, where the call has had no effect yet.
#include "pthread_impl.h"

#include <stddef.h>

hidden long __cancel(void);

// Up to musl 1.2.3, the handler also moves a thread there from any other place,
// if it can be cancelled at any time. Such a thread has no frame of ours.
__attribute__((used, force_align_arg_pointer)) static _Noreturn void
cancel_at_once(void) {
  __pthread_exit(PTHREAD_CANCELED);
}

hidden long __syscall_cp_asm(volatile int *is_asked, long number, long first,
                             long second, long third, long fourth, long fifth,
                             long sixth) {
  register long r10 __asm__("r10") = fourth;
  register long r8 __asm__("r8") = fifth;
  register long r9 __asm__("r9") = sixth;
  int is_cancelled;
  __asm__ volatile(".globl __cp_begin, __cp_end, __cp_cancel\n"
                   ".hidden __cp_begin, __cp_end, __cp_cancel\n"
                   "__cp_begin:\n"
                   "  cmpl $0, %[is_asked]\n"
                   "  jne __cp_cancel\n"
                   "  syscall\n"
                   "__cp_end:\n"
                   "  xor %%ecx, %%ecx\n"
                   "  jmp 1f\n"
                   "__cp_cancel:\n"
                   "  cmpb $0, %%fs:%c[at_any_time]\n"
                   "  jne cancel_at_once\n"
                   "  mov $1, %%ecx\n"
                   "1:"
                   : "+a"(number), "=&c"(is_cancelled)
                   : "D"(first), "S"(second), "d"(third), "r"(r10), "r"(r8),
                     "r"(r9), [is_asked] "m"(*is_asked),
                     [at_any_time] "i"(offsetof(struct pthread, cancelasync))
                   : "r11", "memory");
  return is_cancelled ? __cancel() : number;
}
