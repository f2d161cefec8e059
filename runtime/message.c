#include "message.h"

#include "system.h"

enum { EXIT_CANNOT_START = 127, ASCII_DELETE = 0x7f };

void __hauberk_message_start(struct message *message) {
  message->length = 0;
  __hauberk_message_add(message, REPORT_START);
}

void __hauberk_message_add_up_to(struct message *message, const char *text,
                                 size_t limit) {
  size_t room = sizeof message->text - 1 - message->length; // 1: the newline
  for (size_t i = 0; i < limit && i < room && text[i]; ++i) {
    char c = text[i];
    if ((unsigned char)c < ' ' || c == ASCII_DELETE)
      c = '?';
    message->text[message->length++] = c;
  }
}

void __hauberk_message_add(struct message *message, const char *text) {
  __hauberk_message_add_up_to(message, text, SIZE_MAX);
}

void __hauberk_message_add_number(struct message *message, uint64_t number,
                                  unsigned base) {
  char digits[sizeof "18446744073709551615"];
  char *first = digits + sizeof digits - 1;
  *first = 0;
  do
    *--first = "0123456789abcdef"[number % base];
  while (number /= base);
  __hauberk_message_add(message, first);
}

void __hauberk_message_add_error(struct message *message, long error) {
  __hauberk_message_add(message, " (errno ");
  __hauberk_message_add_number(message, -error, 10);
  __hauberk_message_add(message, ")");
}

void __hauberk_refuse(const char *reason, long error) {
  struct message message;
  __hauberk_message_start(&message);
  __hauberk_message_add(&message, "cannot start: ");
  __hauberk_message_add(&message, reason);
  if (error)
    __hauberk_message_add_error(&message, error);
  __hauberk_message_deliver(&message, true);
  SYSCALL(SYS_exit_group, EXIT_CANNOT_START);
  __builtin_trap();
}
