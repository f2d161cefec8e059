// What the assembly files share.

#include "assembly.inc"

#include <cet.h>

.macro TRAP
  int3
.endm

.macro ENTER_FRAME
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
.endm

#define SAVED_VALUE -8
#define SAVED_R11 -9 * 8
.macro SAVE_REGISTERS
  ENTER_FRAME
  .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    push %\register
  .endr
  and $-64, %rsp
.endm

.macro RESTORE_REGISTERS
  lea SAVED_R11(%rbp), %rsp
  .irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax, rbp
    pop %\register
  .endr
  .cfi_def_cfa %rsp, 8
  .cfi_restore %rbp
.endm

.macro RESTORE_AND_RETURN
  RESTORE_REGISTERS
  ret
.endm

// An address in a note. Tools such as patchelf move notes, so it cannot be a
// distance from the note, and the loader cannot relocate what is read-only. The
// distance from the GOT is the one constant that every linker can write.
.macro ADDRESS target
  .reloc ., R_X86_64_GOTOFF64, \target
  .quad 0
.endm

// The routines that have a detour, in the order of their jumps.
#define DETOURED spill, spill_frame, fill, fill_frame, mac_pointer, mac_entry, mac_blocks

// The same shape in every version of the page, since the page may be replaced
// while another thread is inside it.
.macro ANCHOR_ROUTINE address
  endbr64
  movabs $\address, %r11
  ret
.endm
