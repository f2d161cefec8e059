// SPDX-License-Identifier: GPL-2.0
// The guest's first process. It runs the command in /init.order, sends its
// output and exit status to the host, and restarts the machine, which ends
// QEMU.
//
// The order is strings that each end in a zero byte: the port to the host, the
// working folder, and the command's words. What goes to the port is frames of a
// kind, a length and that many bytes; crates/kernel/src/channel.rs reads them.

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

enum {
  START_FRAME = 's',
  STDOUT_FRAME = 'o',
  STDERR_FRAME = 'e',
  STATUS_FRAME = 'x'
};
enum { PORT_WORD, FOLDER_WORD, COMMAND_WORD };
// As a shell has them.
enum { CANNOT_RUN = 126, NOT_FOUND = 127, SIGNALLED = 128 };

static int port;

// The kernel panics when init ends, and the host then shows the console.
static void need(int holds, const char *what) {
  if (holds)
    return;
  dprintf(open("/dev/kmsg", O_WRONLY), "init: %s: %m\n", what);
  exit(EXIT_FAILURE);
}

static void mount_all(void) {
  need(!mount("dev", "/dev", "devtmpfs", 0, NULL), "/dev");
  need(!mount("proc", "/proc", "proc", 0, NULL), "/proc");
  need(!mount("sys", "/sys", "sysfs", 0, NULL), "/sys");
  // A user's own kernel may lack it.
  mount("debug", "/sys/kernel/debug", "debugfs", 0, NULL);
  static const char *const links[][2] = {{"/proc/self/fd", "/dev/fd"},
                                         {"fd/0", "/dev/stdin"},
                                         {"fd/1", "/dev/stdout"},
                                         {"fd/2", "/dev/stderr"}};
  for (size_t i = 0; i < sizeof links / sizeof *links; i++)
    need(!symlink(links[i][0], links[i][1]), links[i][1]);
}

static char **read_order(void) {
  struct stat status;
  int file = open("/init.order", O_RDONLY);
  need(file >= 0 && !fstat(file, &status), "/init.order");
  char *text = malloc(status.st_size);
  char **words = (char **)calloc(status.st_size + 1, sizeof *words);
  need(text && words && read(file, text, status.st_size) == status.st_size,
       "/init.order");
  close(file);
  char **next = words;
  *next++ = text;
  for (off_t at = 0; at < status.st_size - 1; at++)
    if (!text[at])
      *next++ = &text[at + 1];
  need(words[FOLDER_WORD] && words[COMMAND_WORD], "/init.order");
  return words;
}

static void open_port(const char *path) {
  // A virtio port appears a moment after its driver has started.
  enum { TRIES = 1000, PAUSE_MICROSECONDS = 10000 };
  for (int try = 0; try < TRIES; try++) {
    port = open(path, O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (port >= 0)
      break;
    usleep(PAUSE_MICROSECONDS);
  }
  struct termios settings;
  need(port >= 0 && !tcgetattr(port, &settings), path);
  cfmakeraw(&settings);
  cfsetspeed(&settings, B115200);
  need(!tcsetattr(port, TCSANOW, &settings), path);
}

static void send_frame(char kind, const void *bytes, unsigned char length) {
  unsigned char frame[2 + UCHAR_MAX] = {kind, length};
  memcpy(frame + 2, bytes, length);
  need(write(port, frame, 2 + length) == 2 + length, "write");
}

// Says whether there was something to pass on.
static int relay(int pipe_end, char kind) {
  char bytes[UCHAR_MAX];
  ssize_t length = read(pipe_end, bytes, sizeof bytes);
  if (length > 0)
    send_frame(kind, bytes, length);
  return length > 0;
}

static void install_busybox(void) {
  pid_t child = fork();
  if (!child) {
    execl("/bin/busybox", "busybox", "--install", "-s", "/bin", NULL);
    _exit(NOT_FOUND);
  }
  need(child > 0 && waitpid(child, NULL, 0) == child, "busybox");
}

static _Noreturn void execute(char **command, int output, int errors) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  setsid();
  int input = open("/dev/null", O_RDONLY | O_CLOEXEC);
  need(input >= 0 && dup2(input, STDIN_FILENO) >= 0 &&
           dup2(output, STDOUT_FILENO) >= 0 && dup2(errors, STDERR_FILENO) >= 0,
       "dup2");
  execvp(command[0], command);
  int status = errno == ENOENT ? NOT_FOUND : CANNOT_RUN;
  const char *cause = strerror(errno);
  if (status == NOT_FOUND && strchr(command[0], '/') &&
      !access(command[0], F_OK))
    cause = "its interpreter is missing; use /bin/sh, or add it with --file";
  dprintf(STDERR_FILENO, "hauberk: cannot run %s in the guest: %s\n",
          command[0], cause);
  _exit(status);
}

// Reaps orphans too. Gives -1 while the command runs.
static int reap(int signals, pid_t command) {
  struct signalfd_siginfo signal;
  while (read(signals, &signal, sizeof signal) > 0)
    continue;
  int status;
  for (pid_t child; (child = waitpid(-1, &status, WNOHANG)) > 0;)
    if (child == command)
      return WIFEXITED(status) ? WEXITSTATUS(status)
                               : SIGNALLED + WTERMSIG(status);
  return -1;
}

static unsigned char run(char **command) {
  sigset_t ended;
  sigemptyset(&ended);
  sigaddset(&ended, SIGCHLD);
  sigprocmask(SIG_BLOCK, &ended, NULL);
  int signals = signalfd(-1, &ended, SFD_CLOEXEC | SFD_NONBLOCK);
  int output[2], errors[2];
  need(signals >= 0 && !pipe2(output, O_CLOEXEC) && !pipe2(errors, O_CLOEXEC),
       "pipe");
  fcntl(output[0], F_SETFL, O_NONBLOCK);
  fcntl(errors[0], F_SETFL, O_NONBLOCK);

  pid_t child = fork();
  need(child >= 0, "fork");
  if (!child)
    execute(command, output[1], errors[1]);

  int status;
  while ((status = reap(signals, child)) < 0) {
    struct pollfd events[] = {
        {output[0], POLLIN, 0}, {errors[0], POLLIN, 0}, {signals, POLLIN, 0}};
    poll(events, sizeof events / sizeof *events, -1);
    relay(output[0], STDOUT_FRAME);
    relay(errors[0], STDERR_FRAME);
  }
  // What it left running could write for ever.
  kill(-1, SIGKILL);
  while (relay(output[0], STDOUT_FRAME) || relay(errors[0], STDERR_FRAME))
    continue;
  return status;
}

int main(void) {
  if (getpid() != 1) {
    fputs("This program is the first process of a guest.\n", stderr);
    return EXIT_FAILURE;
  }
  mount_all();
  char **order = read_order();
  open_port(order[PORT_WORD]);
  install_busybox();
  need(!chdir(order[FOLDER_WORD]), order[FOLDER_WORD]);
  setenv("PATH", "/bin:/usr/bin", 1);

  send_frame(START_FRAME, "", 0);
  tcdrain(port);
  unsigned char status = run(&order[COMMAND_WORD]);
  send_frame(STATUS_FRAME, &status, 1);
  tcdrain(port);
  reboot(RB_AUTOBOOT);
  _exit(EXIT_FAILURE);
}
