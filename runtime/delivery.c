// Takes a message to its destination, which is opened for that one message.

#include "destination.h"
#include "message.h"
#include "sandbox.h"
#include "system.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

// A logger that is stuck must not hold up the end of a corrupt process.
static const struct timeval PATIENCE = {.tv_sec = 1};

static void write_line(int descriptor, const struct message *line) {
  for (size_t done = 0; done < line->length;) {
    long written =
        SYSCALL(SYS_write, descriptor, line->text + done, line->length - done);
    if (written > 0)
      done += written;
    else if (written != -EINTR)
      return;
  }
}

static void add_sender(struct message *head, const struct destination *to) {
  __hauberk_message_add(head, to->program);
  __hauberk_message_add(head, "[");
  __hauberk_message_add_number(head, SYSCALL(SYS_getpid), 10);
  __hauberk_message_add(head, "]: ");
}

// One write keeps the lines of several processes apart.
static long append(const struct destination *to, struct message *head,
                   struct message *line) {
  struct timespec now = {0};
  SYSCALL(SYS_clock_gettime, CLOCK_REALTIME, &now);
  __hauberk_message_add_number(head, now.tv_sec, 10);
  __hauberk_message_add(head, " ");
  add_sender(head, to);
  long file = __hauberk_open_log(to->path, head->length + line->length);
  if (file < 0)
    return file;
  struct iovec parts[] = {{head->text, head->length},
                          {line->text, line->length}};
  long result = SYSCALL(SYS_writev, file, parts, 2);
  SYSCALL(SYS_close, file);
  return result;
}

static long send_on(int type, const char *path, const struct msghdr *packet) {
  long sender = SYSCALL(SYS_socket, AF_UNIX, type | SOCK_CLOEXEC, 0);
  if (sender < 0)
    return sender;
  struct sockaddr_un address;
  address.sun_family = AF_UNIX;
  size_t length = 0;
  while ((address.sun_path[length] = path[length]))
    ++length;
  long result = SYSCALL(SYS_setsockopt, sender, SOL_SOCKET, SO_SNDTIMEO,
                        &PATIENCE, sizeof PATIENCE)
                    ?: SYSCALL(SYS_connect, sender, &address,
                               offsetof(struct sockaddr_un, sun_path) + length)
                    ?: SYSCALL(SYS_sendmsg, sender, packet, MSG_NOSIGNAL);
  SYSCALL(SYS_close, sender);
  return result;
}

// The logger adds the time. Only on a stream does a record need its newline.
static long send_to_syslog(const struct destination *to, struct message *head,
                           struct message *line, bool is_fatal) {
  __hauberk_message_add(head, "<");
  __hauberk_message_add_number(
      head, LOG_USER | (is_fatal ? LOG_CRIT : LOG_WARNING), 10);
  __hauberk_message_add(head, ">");
  add_sender(head, to);
  struct iovec parts[] = {{head->text, head->length},
                          {line->text, line->length - 1}};
  struct msghdr packet = {.msg_iov = parts, .msg_iovlen = 2};
  long result = send_on(SOCK_DGRAM, to->path, &packet);
  if (result != -EPROTOTYPE)
    return result;
  parts[1].iov_len = line->length;
  return send_on(SOCK_STREAM, to->path, &packet);
}

// The number may now stand for a client's socket, or a file of data.
static bool has_same_file(const struct destination *to) {
  struct file_identity now = __hauberk_identify(to->descriptor);
  return now.inode && now.inode == to->opened.inode &&
         now.device == to->opened.device;
}

static void explain(struct message *note, const char *path, long error) {
  __hauberk_message_start(note);
  __hauberk_message_add(note, "cannot report to ");
  __hauberk_message_add(note, path);
  __hauberk_message_add_error(note, error);
  __hauberk_message_add(
      note, error == -ELOOP ? "; choose a path with no symbolic link"
            : error == -EPERM
                ? "; choose a plain file with one name, in a folder that "
                  "others cannot write"
                : "; the process must be able to write there, after any "
                  "chroot or change of user");
  note->text[note->length++] = '\n';
}

// Apart, so that a report on standard error takes no more stack.
__attribute__((noinline)) static void send_to_path(const struct destination *to,
                                                   struct message *line,
                                                   bool is_fatal,
                                                   bool is_written) {
  // No handler may fork, or jump away, while a descriptor is open.
  signal_set blocked = block_all_signals();
  struct message head;
  head.length = 0;
  long result = to->kind == TO_FILE ? append(to, &head, line)
                                    : send_to_syslog(to, &head, line, is_fatal);
  if (!is_fatal)
    set_blocked_signals(blocked);
  if (result >= 0 || is_written || !has_same_file(to))
    return;
  explain(&head, to->path, result);
  write_line(to->descriptor, &head);
  write_line(to->descriptor, line);
}

void __hauberk_message_deliver(struct message *line, bool is_fatal) {
  line->text[line->length++] = '\n';
  const struct destination *to = __hauberk_destination();
  if (to->kind == NOT_CHOSEN || to->kind == TO_STDERR) {
    write_line(STDERR_FILENO, line);
    return;
  }
  // A filter may kill for any call but `write`. Only a process that is ending
  // anyway takes that risk.
  bool is_sandboxed = __hauberk_is_sandboxed();
  if (is_sandboxed || (to->kind == TO_DESCRIPTOR && has_same_file(to)))
    write_line(to->descriptor, line);
  if (to->kind != TO_DESCRIPTOR && (is_fatal || !is_sandboxed))
    send_to_path(to, line, is_fatal, is_sandboxed);
}
