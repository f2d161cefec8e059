// The steps of ../../trusted-values.c on x86-64, and the cases that only it has.

// clang-format off
#define VALUE "%rax"
#define SLOT "%r8"
#define TYPE "%r9d"
#define OPERAND "%r11"
#define SALT "%r10d"
#define FIRST "%rdi"
#define SECOND "%rsi"
#define RESULT "%rax"
#define SAVED "%rbx"
#define SPARE "%rcx"
#define STACK "%rsp"

#define SET(to, number) "mov $" #number "," to ";"
#define COPY(to, from) "mov " from "," to ";"
#define READ(to, base, offset) "mov " #offset "(" base ")," to ";"
#define SPILL(it) "push " it "; pop " it ";"
#define ADDRESS(to, label) "lea " label "(%rip)," to ";"
#define IMPORT(to, name) "mov " name "@GOTPCREL(%rip)," to ";"
#define IN_FRAME(to) "lea 8(%rsp)," to ";"
#define CLAIM(number, it) "nopq " #number "(" it ");"
#define ROUTINE(name) "call __hauberk_" #name ";"
#define OUT "call getpid@PLT;"
#define CALL(it) "call *" it ";"
#define JUMP(it) "jmp *" it ";"
#define MAY_JUMP(label) "dec %edx; jne " label ";"
#define CALL_AT(base, offset) "call *" #offset "(" base ");"
#define CALL_MEMBER "call *-1(%rax,%rsi);"
#define CALL_ENTRY "call *(%rcx,%rax,8);"
#define INDEX "mov (%rdi),%eax;"
#define MASK(bits) "and $" #bits ",%eax;"
#define BOUND(last) "cmp $" #last ",%eax; ja 7f;"
#define DISPATCH \
  "movslq (%rcx,%rax,4),%rax; add %rcx,%rax; jmp *%rax;" \
  ".pushsection .rodata; 8: .long 1f-8b, 2f-8b, 1f-8b, 0; .popsection;" \
  "1: nop; 2:"

CASE(sound_parked, FUNCTION "movq %rax,%xmm1;" TYPED(sign) "movq %xmm1,%rcx; jmp *%rcx")
CASE(sound_chosen, FUNCTION "test %esi,%esi; cmove %rdx,%rax; call *%rax")
CASE(sound_null_or_argument, LOAD "test %rax,%rax; cmove %rax,%rsi; call *%rsi")
CASE(sound_argument_or_null, LOAD "test %rax,%rax; cmovne %rsi,%rax; call *%rax")
CASE(unchecked_pointer_not_null, LOAD "test %rax,%rax; cmovne %rax,%rsi; call *%rsi")
CASE(unchecked_pointer_half_null, LOAD "test %eax,%eax; cmove %rax,%rsi; call *%rsi")
CASE(unchecked_pointer_null_before, LOAD "test %rax,%rax; mov 8(%rdi),%rax; cmove %rax,%rsi; call *%rsi")
CASE(sound_flag, "xor %eax,%eax; cmpb $0,(%rdi); setne %al; call *%rax")
CASE(computed_pointer_flag_in_part, LOAD "cmpb $0,(%rdi); setne %al; call *%rax")
CASE(sound_negated_byte, "movzbl (%rdi),%eax; neg %rax; call *%rax")
CASE(computed_pointer_less_a_byte, "movzbl (%rdi),%eax; neg %rax; add %rsi,%rax; call *%rax")
CASE(sound_chosen_by_mask, FUNCTION "cmpb $1,(%rsi); sbb %rcx,%rcx; or %rcx,%rax; call *%rax")
CASE(sound_chosen_by_bit, "mov (%rdi),%eax; and $1,%eax; neg %rax; and %rsi,%rax; call *%rax")
CASE(computed_pointer_wide_mask, "mov (%rdi),%eax; and $3,%eax; neg %rax; and %rsi,%rax; call *%rax")
CASE(unchecked_pointer_masked, LOAD "sbb %rcx,%rcx; and %rcx,%rax; call *%rax")
CASE(unchecked_pointer_in_place, "jmp *8(%rdi)")
CASE(unchecked_pointer_thread_local, "call *%fs:16")
CASE(unchecked_pointer_chosen, FUNCTION "cmove (%rsi),%rax; call *%rax")
CASE(unchecked_pointer_by_thunk, "mov (%rdi),%r11; call __x86_indirect_thunk_r11@PLT")
CASE(computed_pointer_mixed, FUNCTION "xor (%rsi),%rax; call *%rax")
CASE(computed_pointer_in_part, FUNCTION "mov (%rsi),%al; call *%rax")
CASE(computed_pointer_lost, "mov %rsi,%r10;" FUNCTION "call *%r10")
CASE(sound_held_after_clobber, "push %rbp; pop %rbp;" FUNCTION "lea -8(%rbp),%r11; mov $1,%r10d; call __hauberk_hold")
CASE(held_across_call_popped, "push %rdi; pop %rbp; call *%rbp")

CASE(sound_switch_on_copy, "mov (%rdi),%edx; mov %edx,%eax; sub $3,%edx; jae 7f;" BASE DISPATCH END)
CASE(sound_switch_on_byte, "cmp $2,%sil; ja 7f; movzbl %sil,%eax;" BASE DISPATCH END)
CASE(unbounded_table_signed, INDEX "cmp $2,%eax; jg 7f;" BASE DISPATCH END)
CASE(unbounded_table_compared_in_memory, "cmpl $2,(%rdi); ja 7f;" INDEX BASE DISPATCH END)
CASE(unchecked_pointer_at_a_chosen_label, "lea 8f(%rip),%rcx; lea 9f(%rip),%rdx; test %esi,%esi; je 1f;"
     "cmovs %rdx,%rcx; mov (%rdi),%rdi; jmp *(%rcx); 1: call *%rdi;"
     ".pushsection .data.rel.ro,\"aw\"; .balign 8; 8: .quad 1b; 9: .quad 1b; .popsection")
