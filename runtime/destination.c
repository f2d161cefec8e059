#include "destination.h"

#include "libc_facts.h"
#include "message.h"
#include "system.h"

#include <limits.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <syslog.h>
#include <unistd.h>

#pragma weak getauxval

char **__hauberk_early_environment;

// An object that was compiled with -fhauberk-report overrides this.
__attribute__((weak)) const char __hauberk_report_to[] = "";

// What follows the prefix, or null.
static const char *after(const char *prefix, const char *text) {
  while (*prefix)
    if (*prefix++ != *text++)
      return NULL;
  return text;
}

// Whoever starts a set-user-ID program must not choose a file for it to write.
// Nor for its children, which may run as root with no such warning from the
// kernel, so the variable is emptied.
static const char *trusted_variable(void) {
  bool is_trusted = getauxval && !getauxval(AT_SECURE);
  char **entry = __hauberk_early_environment;
  if (!entry && &libc_environment)
    entry = libc_environment;
  for (; entry && *entry; ++entry) {
    char *value = (char *)after("HAUBERK_REPORT=", *entry);
    if (value && is_trusted)
      return value;
    if (value && *value)
      *value = 0;
  }
  return "";
}

static _Noreturn void refuse_variable(void) {
  __hauberk_refuse("HAUBERK_REPORT must be stderr, syslog, syslog:/SOCKET, "
                   "fd:NUMBER, or a file's path with a slash in it, such as "
                   "./log",
                   0);
}

static void set_path(struct destination *chosen, const char *path,
                     size_t room) {
  long length = 0;
  if (*path != '/') {
    length = SYSCALL(SYS_getcwd, chosen->path, room);
    if (length < 0 || *chosen->path != '/')
      __hauberk_refuse("HAUBERK_REPORT is relative to a folder that has no "
                       "short path; give an absolute one",
                       length < 0 ? length : 0);
    chosen->path[length - 1] = '/';
  }
  do {
    if ((size_t)length == room)
      __hauberk_refuse("the path in HAUBERK_REPORT is too long; choose a "
                       "shorter one",
                       0);
    chosen->path[length++] = *path;
  } while (*path++);
}

static int parse_descriptor(const char *digits) {
  long number = 0;
  do {
    number = number * 10 + *digits - '0';
    if (*digits < '0' || *digits > '9' || number > INT_MAX)
      refuse_variable();
  } while (*++digits);
  return (int)number;
}

// Whoever starts the program chooses its name, so that is kept to one word.
static void name_program(struct destination *chosen) {
  const char *path = getauxval ? (const char *)getauxval(AT_EXECFN) : NULL;
  const char *name = path ? file_name_of(path) : "program";
  for (size_t i = 0; name[i] && i < sizeof chosen->program - 1; ++i) {
    char c = name[i];
    chosen->program[i] = c <= ' ' || c > '~' || c == ':' || c == '[' ? '_' : c;
  }
}

static void choose(struct destination *chosen, const char *text) {
  if (!*text)
    return;
  if (same_text(text, "stderr")) {
    chosen->kind = TO_STDERR;
    return;
  }
  const char *socket =
      same_text(text, "syslog") ? _PATH_LOG : after("syslog:", text);
  const char *digits = after("fd:", text), *file = file_name_of(text);
  chosen->descriptor = digits ? parse_descriptor(digits) : STDERR_FILENO;
  chosen->opened = __hauberk_identify(chosen->descriptor);
  name_program(chosen);
  if (digits) {
    // A child inherits the variable, but may not inherit the descriptor.
    chosen->kind = chosen->opened.inode ? TO_DESCRIPTOR : TO_STDERR;
  } else if (socket && *socket == '/') {
    chosen->kind = TO_SYSLOG;
    set_path(chosen, socket, sizeof(struct sockaddr_un){}.sun_path);
  } else if (!socket && file != text && *file) {
    chosen->kind = TO_FILE;
    set_path(chosen, text, sizeof chosen->path);
  } else {
    refuse_variable();
  }
}

void __hauberk_choose_by_environment(struct destination *chosen) {
  choose(chosen, trusted_variable());
  if (chosen->kind == NOT_CHOSEN)
    choose(chosen, __hauberk_report_to);
}

void __hauberk_inherit_destination(struct destination *chosen,
                                   const struct destination *of_process) {
  if (of_process->kind == NOT_CHOSEN)
    choose(chosen, __hauberk_report_to);
  else
    __builtin_memcpy_inline(chosen, of_process, sizeof *chosen);
}

struct file_identity __hauberk_identify(int descriptor) {
  struct stat status;
  if (SYSCALL(SYS_fstat, descriptor, &status) < 0)
    return (struct file_identity){0};
  return (struct file_identity){status.st_dev, status.st_ino};
}
