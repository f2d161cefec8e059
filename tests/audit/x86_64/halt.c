// A kernel goes on after `hlt`, so the way out behind one needs its check.
// RUN: clang -c %s -o %t.o
// RUN: hauberk audit %t.o | grep 'idle: unchecked-exit'
// RUN: clang -c %s -DSTOP='"ud2"' -o %t.o
// RUN: hauberk audit %t.o | grep 'canary  *yes'

#ifndef STOP
#define STOP "hlt"
#endif

__asm__(".text; .type idle, @function; idle: sub $8, %rsp;"
        "mov %gs:0x28, %rax; mov %rax, (%rsp);" STOP ";"
        "add $8, %rsp; ret; .size idle, . - idle");
