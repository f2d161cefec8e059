// A timer's thread keeps a jmp_buf while it runs the program's callback. Within
// libc.so, calls of setjmp and longjmp would get past the program's guard.
// config.mak lets that stand in front of these two other names.
#include <setjmp.h>

#undef setjmp
#define setjmp _setjmp
#define longjmp _longjmp

#include "../timer_create.c"
