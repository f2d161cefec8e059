// Hauberk's ELF notes (docs/formats.md).
#ifndef HAUBERK_ABI_NOTES_H
#define HAUBERK_ABI_NOTES_H

#define NOTE_SECTION ".note.hauberk"
#define NOTE_NAME "Hauberk"

#define NOTE_TYPE_RUNTIME 1
#define NOTE_TYPE_GUARD 2
#define NOTE_TYPE_REWRITTEN 3
#define NOTE_TYPE_SIGNED 4
#define NOTE_TYPE_DIVERSIFIED 5
#define NOTE_TYPE_BLANK 6
#define NOTE_TYPE_GUARDS_RECOVER 7

#endif
