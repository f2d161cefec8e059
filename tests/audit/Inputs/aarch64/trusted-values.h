// The steps of ../../trusted-values.c on arm64, and the cases that only it has.

// clang-format off
#define VALUE "x12"
#define SLOT "x13"
#define TYPE "w11"
#define OPERAND "x15"
#define SALT "w14"
#define FIRST "x0"
#define SECOND "x1"
#define RESULT "x0"
#define SAVED "x20"
#define SPARE "x9"
#define STACK "sp"

#define SET(to, number) "mov " to ",#" #number "&0xffff; movk " to ",#" #number ">>16,lsl #16;"
#define COPY(to, from) "mov " to "," from ";"
#define READ(to, base, offset) "ldr " to ",[" base ",#" #offset "];"
#define SPILL(it) "str " it ",[sp,#-16]!; ldr " it ",[sp],#16;"
#define ADDRESS(to, label) "adrp " to "," label "; add " to "," to ",:lo12:" label ";"
#define IMPORT(to, name) "adrp " to ",:got:" name "; ldr " to ",[" to ",:got_lo12:" name "];"
#define IN_FRAME(to) "add " to ",sp,#8;"
#define CLAIM(number, it) "orr xzr," it ",xzr,lsl #" #number ";"
#define ROUTINE(name) "bl __hauberk_" #name ";"
#define OUT "bl getpid;"
#define CALL(it) "blr " it ";"
#define JUMP(it) "br " it ";"
#define MAY_JUMP(label) "tbz w2,#3," label ";"
#define CALL_AT(base, offset) READ("x8", base, offset) "blr x8;"
#define CALL_MEMBER "ldr x8,[x12,x1]; blr x8;"
#define CALL_ENTRY "ldr x8,[x9,x12,lsl #3]; blr x8;"
#define INDEX "ldr w12,[x0];"
#define MASK(bits) "and w12,w12,#" #bits ";"
#define BOUND(last) "cmp w12,#" #last "; b.hi 7f;"
#define SWITCH(read, shift, entry) \
  "adr x10,1f;" read "; add x10,x10,x11,lsl #" #shift "; br x10; 1: nop; 2:" \
  ".pushsection .rodata; .balign 4; 8:" entry " 0, (2b-1b)>>" #shift ", 0, 127; .popsection;"
#define DISPATCH SWITCH("ldrb w11,[x9,x12]", 2, ".byte")
#define THUNK(name) \
  ".pushsection .text." name ",\"ax\"; .type " name ",@function;" name ": mov x16,x8; br x16; dsb sy; isb;" \
  ".size " name ",.-" name "; .popsection; bl " name

CASE(sound_second_result, OUT "blr x1")
CASE(held_across_call_no_result, OUT "blr x2")
CASE(sound_parked, FUNCTION "fmov d1,x12;" TYPED(sign) "fmov x16,d1; br x16")
CASE(computed_pointer_parked_in_scratch, FUNCTION "fmov d30,x12;" TYPED(sign) "fmov x16,d30; br x16")
CASE(computed_pointer_upper_lane, "ldr q1,[x0]; mov v1.d[0],x1; mov x8,v1.d[1]; blr x8")
CASE(computed_pointer_lost, "mov x14,x1;" FUNCTION "blr x14")
CASE(computed_pointer_lost_to_a_veneer, "mov x17,x1;" FUNCTION "br x17")
CASE(computed_pointer_mixed, FUNCTION "ldr x8,[x1]; eor x12,x12,x8;" USE)
CASE(computed_pointer_in_part, FUNCTION "ldr x8,[x1]; bfi x12,x8,#0,#8;" USE)
CASE(sound_packed, "extr x0,x1,x0,#8; br x0")
CASE(unchecked_pointer_packed, "ldr x1,[x2]; extr x0,x1,x0,#8; br x0")
CASE(computed_pointer_halved, FUNCTION "mov w12,w12;" USE)
CASE(computed_pointer_inserted, LOAD "movk x12,#1,lsl #48;" USE)
CASE(computed_pointer_from_the_kernel, "svc #0; blr x0")
CASE(computed_pointer_exchanged, ".arch_extension lse; swp x1,x1,[x0]; blr x1")
CASE(unchecked_pointer_thread_local, "mrs x8,tpidr_el0;" CALL_AT("x8", 16))
CASE(unchecked_pointer_second_of_pair, "ldp x8,x1,[x0]; br x1")
CASE(unchecked_pointer_tail, "ldr x16,[x0]; br x16")
CASE(unchecked_pointer_authenticated, ".arch_extension pauth; ldr x8,[x0]; blraaz x8")
CASE(sound_past_barriers, "b 1f; dsb sy; isb; 1: br x0")
CASE(sound_by_thunk, "mov x8,x0;" THUNK("first_thunk"))
CASE(unchecked_pointer_by_thunk, "ldr x8,[x0];" THUNK("second_thunk"))

CASE(sound_split_address, "adrp x8,:got:getpid; cbz x0,1f; ldr x1,[x0]; 1: ldr x8,[x8,:got_lo12:getpid]; blr x8")
CASE(unchecked_pointer_page_after_call, "adrp x20,:got:getpid;" OUT "ldr x8,[x20,:got_lo12:getpid]; blr x8")
CASE(held_across_call_import, IMPORT(SAVED, "getpid") OUT CALL(SAVED))
CASE(sound_descriptor, "adrp x0,:tlsdesc:counter; ldr x1,[x0,:tlsdesc_lo12:counter];"
     "add x0,x0,:tlsdesc_lo12:counter; .tlsdesccall counter; blr x1")
__thread int counter;

CASE(sound_chosen, FUNCTION "cmp w1,#0; csel x12,x12,x2,eq;" USE)
CASE(sound_chosen_or_constant, FUNCTION "cmp w1,#0; csinv x12,x12,xzr,eq; csinc x12,x12,xzr,lt;" USE)
CASE(unchecked_pointer_chosen, FUNCTION "ldr x2,[x1]; csel x12,x12,x2,eq;" USE)
CASE(sound_null_or_argument, LOAD "cmp x12,#0; csel x1,x12,x1,eq; blr x1")
CASE(sound_argument_or_null, LOAD "cmp x12,#0; csel x12,x1,x12,ne;" USE)
CASE(unchecked_pointer_not_null, LOAD "cmp x12,#0; csel x1,x12,x1,ne; blr x1")
CASE(unchecked_pointer_half_null, LOAD "cmp w12,#0; csel x1,x12,x1,eq; blr x1")
CASE(unchecked_pointer_null_before, LOAD "cmp x12,#0; ldr x12,[x0,#8]; csel x1,x12,x1,eq; blr x1")
CASE(unchecked_pointer_other_flags, LOAD "cmp x12,#0; ccmp x2,#1,#4,ne; csel x1,x12,x1,eq; blr x1")
CASE(sound_equal_to_constant, LOAD "cmp x12,#2; csel x1,x12,x1,eq; cmn x12,#1; b.eq 1f; mov x12,x1; 1:" CLAIM(1, VALUE))
CASE(sound_left_null, LOAD "cbz x12,1f; mov x12,x1; 1:" CLAIM(1, VALUE))
CASE(unchecked_pointer_left_not_null, LOAD "cbnz x12,1f; mov x12,x1; 1:" CLAIM(1, VALUE))
CASE(unchecked_pointer_left_half_null, LOAD "cbz w12,1f; mov x12,x1; 1:" CLAIM(1, VALUE))
CASE(sound_chosen_by_sign, "ldr x8,[x0]; and x12,x1,x8,asr #63; bic x12,x12,x8,asr #63;" USE)
CASE(sound_chosen_by_bit, "ldr w8,[x0]; sbfx x8,x8,#3,#1; and x12,x1,x8;" USE)
CASE(computed_pointer_wide_mask, "ldr w8,[x0]; sbfx x8,x8,#3,#2; and x12,x1,x8;" USE)
CASE(unchecked_pointer_masked, LOAD "csetm x8,eq; and x12,x12,x8;" USE)

CASE(sound_pair_of_virtuals, VTABLE "ldp x8,x9,[x12,#16]!;" CLAIM(1, "x8") "blr x9")
CASE(sound_held_by_frame, "mov x29,sp;" FUNCTION "sub x15,x29,#8; mov w14,#1;" ROUTINE(hold) OUT "mov x15,x19; mov w14,#1;" ROUTINE(recheck) USE)
CASE(wrong_site_ticket_by_other, FUNCTION KEEP(1) "add x15,x21,#8; mov w14,#1;" ROUTINE(recheck) USE)

CASE(sound_switch_of_halves, INDEX BOUND(2) BASE SWITCH("ldrh w11,[x9,x12,lsl #1]", 2, ".short") END)
CASE(sound_switch_of_words, INDEX BOUND(2) BASE SWITCH("ldrsw x11,[x9,x12,lsl #2]", 0, ".long") END)
CASE(sound_switch_on_copy, "ldr w8,[x0]; mov w12,w8; subs w8,w8,#3; b.hs 7f;" BASE DISPATCH END)
CASE(sound_switch_on_half, LOAD BOUND(2) BASE SWITCH("ldrb w11,[x9,w12,uxtw]", 2, ".byte") END)
CASE(unbounded_table_signed, INDEX "cmp w12,#2; b.gt 7f;" BASE DISPATCH END)
CASE(unbounded_table_other_flags, INDEX "cmp w12,#2; fcmp d0,d1; b.hi 7f;" BASE DISPATCH END)
CASE(unbounded_table_by_sum, INDEX "cmn w12,#0; b.hs 7f;" BASE DISPATCH END)
CASE(unbounded_table_advanced, INDEX BOUND(2) "ldrb w8,[x12],#1;" BASE DISPATCH END)
CASE(unbounded_table_label_after_call, "adr x20,1f;" OUT INDEX BOUND(0) BASE "ldrb w11,[x9,x12]; add x10,x20,x11,lsl #2; br x10;"
     ".pushsection .rodata; 8: .byte 0; .popsection; 1:" END)
