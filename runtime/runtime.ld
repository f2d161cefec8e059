/* Joins the runtime's code into one section, between the key page and the end that the note names. */
SECTIONS {
  .text.hauberk : {
    *(.text.hauberk.page)
    *(.text .text.unlikely.)
    *(.text.hauberk.end)
  }
  /* The processor's page.S gives the runtime's row its flags. */
  hauberk_pointers : { *(hauberk_pointers) }
}
