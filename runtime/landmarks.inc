// What each module has beside its key page: the note that leads to its parts, and
// the call of start-up. It is the end of each processor's page.S.

  .section .text.hauberk.end, "ax", @progbits
.Lcode_end:
  TRAP

  // The flags of the compiler's rows, for the one that globals.c adds. mold would
  // otherwise make two sections, and only one would be read.
  .section POINTERS_SECTION, "awo", @progbits, __hauberk_key_page

  // So that each module has a type graph, and never takes a library's for its own.
  .section GRAPH_SECTION, "aR", @progbits
  .balign 4
  .long 0
  .hidden __start_hauberk_types, __stop_hauberk_types

  // With the flags of the compiler's records, so that all join in one section.
  .section RECORD_SECTION, "aM", @progbits, RECORD_SIZE
  .balign 4
.Lmarker_record:
  .byte RECORD_VERSION, 0, 0, 0
  .long __hauberk_key_page - ., 0, RECORD_MARKER

NOTE NOTE_TYPE_RUNTIME, .Lnote_end
  ADDRESS __hauberk_key_page
  ADDRESS .Lmarker_record
  ADDRESS __hauberk_fail_return
  ADDRESS __hauberk_fail_frame
  ADDRESS __hauberk_recover_return
  ADDRESS __hauberk_recover_frame
  ADDRESS .Lcode_end
  ADDRESS __hauberk_preserving_start
  ADDRESS __hauberk_preserving_end
  ADDRESS __hauberk_fail_pointer
  ADDRESS __start_hauberk_types
  ADDRESS __stop_hauberk_types
.Lnote_end:

  // The state of the generators of `jitter`, for the processor's shift.inc.
  .bss
  .balign GENERATORS_ALIGNMENT
SYMBOL __hauberk_shift_generators, @object
  .zero 1 << (SHIFT_GENERATOR_BITS + CACHE_LINE_BITS)
  .size __hauberk_shift_generators, . - __hauberk_shift_generators

  // Before the program's own constructors, which may start threads or a sandbox.
  .section .init_array.00000, "aw", @init_array
  .balign 8
  .quad __hauberk_start
