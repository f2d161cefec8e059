// Each rule of trusted values (docs/formats.md), in assembly. A function's name starts with the
// finding that it must get, or with `sound`. Each processor's header spells the steps, and
// adds cases of its own.
//
// RUN: hauberk-cc -O2 -fno-hauberk=returns -fPIC -I %S/Inputs/$PROCESSOR -c %s -o %t.o
// RUN: hauberk-cc -shared -s %t.o -o %t.so
// RUN: for file in %t.o %t.so; do \
// RUN:   hauberk audit --checks pointers --functions --format json $file > %t.json && \
// RUN:   jq -e '.files[0] | (.checks.pointers.findings | map(select(.id != "no-record")) | \
// RUN:       map({key: .function.name, value: (.id | gsub("-"; "_"))}) | from_entries) as $found | \
// RUN:     [.functions[] | select(.owner == "hauberk") | .name] | length > 50 and \
// RUN:     all(. as $name | startswith($found[$name] // "sound") or error($name))' %t.json && \
// RUN:   jq -e '.files[0].checks.pointers.counts | \
// RUN:     [.["claimed-tables"], .["claimed-arrivals"]] == [2, 1]' %t.json || exit; \
// RUN: done

#define CASE(name, code)                                                       \
  void name(void) { __asm__(code); }

#define LOAD READ(VALUE, FIRST, 0) COPY(SLOT, FIRST)
#define SITE(section, site)                                                    \
  ".pushsection " #section "; .balign 8; 9: .quad " #site                      \
  "; .popsection;" ADDRESS(OPERAND, "9b")
#define CHECK(site) LOAD SITE(.rodata, site) ROUTINE(check)
#define FUNCTION CHECK(0x2001)
#define VTABLE CHECK(0x8001)
#define TICKET(routine, salt) IN_FRAME(OPERAND) SET(SALT, salt) ROUTINE(routine)
#define KEEP(salt) TICKET(hold, salt) COPY(SAVED, VALUE) OUT COPY(VALUE, SAVED)
#define TYPED(routine) SET(TYPE, 0x2001) ROUTINE(routine)
#define USE CALL(VALUE)
#define BASE ADDRESS(SPARE, "8f")
#define END "7:"
#define TABLE(section)                                                         \
  BASE CALL_ENTRY ".pushsection " #section ",\"aw\"; .balign 8;"               \
                  "8: .quad getpid, getppid, 8b, 8b; .popsection"

#include "trusted-values.h"

// clang-format off
CASE(sound_argument, CALL(FIRST))
CASE(sound_result, OUT CALL(RESULT))
CASE(sound_constant, IMPORT(SPARE, "getpid") CALL(SPARE))
CASE(sound_checked, FUNCTION USE)
CASE(sound_accepted, LOAD ROUTINE(label) COPY(SLOT, VALUE) TYPED(accept) USE)
CASE(unchecked_pointer_loaded, LOAD USE)
CASE(unchecked_pointer_global, IMPORT(VALUE, "environ") CALL_AT(VALUE, 0))
CASE(unchecked_pointer_spilled, FUNCTION SPILL(VALUE) USE)
CASE(unchecked_pointer_read_again, FUNCTION CALL_AT(FIRST, 0))
CASE(unchecked_pointer_old_copy, READ(SPARE, FIRST, 0) COPY(VALUE, SPARE) SITE(.rodata, 0x2001) ROUTINE(check) CALL(SPARE))
CASE(unchecked_pointer_replaced, FUNCTION LOAD USE)
CASE(unchecked_pointer_in_a_loop, "1:" COPY(VALUE, SECOND) READ(SECOND, FIRST, 0) MAY_JUMP("1b") USE)
CASE(unchecked_pointer_signed, LOAD TYPED(sign))
CASE(unchecked_pointer_lent, LOAD TYPED(lend))
CASE(unchecked_pointer_accepted, READ(SLOT, FIRST, 0) TYPED(accept))
CASE(wrong_site_from_memory, LOAD READ(OPERAND, SECOND, 0) ROUTINE(check) USE)
CASE(wrong_site_writable, LOAD SITE(.data, 0x2001) ROUTINE(check) USE)
CASE(wrong_site_after_call, SITE(.rodata, 0x2001) COPY(SAVED, OPERAND) OUT COPY(OPERAND, SAVED) ROUTINE(check) USE)
CASE(wrong_site_of_data, CHECK(0xa001) USE)
CASE(wrong_site_unrecorded, CHECK(0x12001) USE)

CASE(sound_held, FUNCTION KEEP(1) TICKET(recheck, 1) USE)
CASE(sound_held_copy, FUNCTION KEEP(1) TICKET(recheck, 1) LOAD CALL(SAVED))
CASE(sound_held_vtable, VTABLE KEEP(1) TICKET(recheck, 1) CALL_AT(VALUE, 16))
CASE(held_across_call_plain, FUNCTION KEEP(1) USE)
CASE(held_across_call_constant, ADDRESS(SAVED, "1f") OUT JUMP(SAVED) "1:")
CASE(held_across_call_twice, FUNCTION KEEP(1) TICKET(recheck, 1) "1:" CALL(SAVED) MAY_JUMP("1b"))
CASE(held_across_call_other_salt, FUNCTION KEEP(1) TICKET(recheck, 2) USE)
CASE(unchecked_pointer_held, LOAD KEEP(1) TICKET(recheck, 1) USE)
CASE(unchecked_pointer_held_later, FUNCTION KEEP(1) TICKET(recheck, 1) USE LOAD KEEP(1))
CASE(wrong_site_wide_salt, FUNCTION TICKET(hold, 1) LOAD KEEP(0x20001) TICKET(recheck, 1) USE)
CASE(wrong_site_ticket, FUNCTION KEEP(1) READ(OPERAND, STACK, 0) SET(SALT, 1) ROUTINE(recheck) USE)

CASE(sound_virtual, VTABLE CALL_AT(VALUE, 16))
CASE(sound_member, VTABLE CALL_MEMBER)
CASE(sound_claimed_table, CLAIM(2, SECOND) READ(VALUE, SECOND, 8) TYPED(sign))
CASE(sound_claimed_arrival, READ(VALUE, STACK, 8) CLAIM(3, VALUE) CLAIM(1, VALUE))
CASE(unchecked_pointer_no_vtable, FUNCTION CALL_AT(VALUE, 16))
CASE(unchecked_pointer_any_offset, VTABLE READ(SECOND, SECOND, 0) CALL_MEMBER)
CASE(unchecked_pointer_two_deep, VTABLE READ(VALUE, VALUE, 0) CALL_AT(VALUE, 0))
CASE(unchecked_pointer_claimed_table, LOAD CLAIM(2, VALUE))
CASE(unchecked_pointer_leaves, LOAD CLAIM(1, VALUE))

CASE(sound_switch, INDEX BOUND(2) BASE DISPATCH END)
CASE(sound_masked, INDEX MASK(1) TABLE(.data.rel.ro))
CASE(unbounded_table_unchecked, INDEX BASE DISPATCH END)
CASE(unbounded_table_argument, COPY(VALUE, FIRST) BASE DISPATCH END)
CASE(unbounded_table_by_one, INDEX BOUND(3) BASE DISPATCH END)
CASE(unbounded_table_upper_half, LOAD BOUND(2) BASE DISPATCH END)
CASE(unbounded_table_read_again, INDEX BOUND(2) INDEX BASE DISPATCH END)
CASE(unbounded_table_after_call, INDEX BOUND(2) COPY(SAVED, VALUE) OUT COPY(VALUE, SAVED) BASE DISPATCH END)
CASE(unbounded_table_wide_mask, INDEX MASK(3) TABLE(.data.rel.ro))
CASE(unchecked_pointer_writable, INDEX MASK(1) TABLE(.data))
CASE(unchecked_pointer_hoisted_base, ADDRESS(SAVED, "8f") OUT INDEX BOUND(2) COPY(SPARE, SAVED) DISPATCH END)
CASE(unchecked_pointer_in_a_case, INDEX BOUND(2) BASE DISPATCH CALL_AT(FIRST, 0) END)
CASE(sound_label_beside_switch, ADDRESS(VALUE, "5f") MAY_JUMP("4f") ADDRESS(VALUE, "6f") "4:" KEEP(1) TICKET(recheck, 1)
     MAY_JUMP("3f") JUMP(VALUE) "3:" IMPORT(SAVED, "getpid") INDEX BOUND(2) BASE DISPATCH CALL(SAVED) "5: nop; 6:" END)
