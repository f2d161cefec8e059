/* Joins a guard's code into one section, between the bounds that its note names. */
SECTIONS {
  .text.hauberk : {
    *(.text.hauberk.start)
    *(.text .text.unlikely. .text.startup)
    *(.text.hauberk.jumps_start)
    *(.text.hauberk.jumps)
    *(.text.hauberk.end)
  }
}
