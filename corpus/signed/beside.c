// Usage: beside calls|nginx|redis COMMAND...
// Runs a command twice on one processor: as it is, and through ./under. The two
// take turns of about a millisecond, so that whatever slows the machine slows
// both. Prints how their times compare. Link it statically, or it keeps the
// unsigned libc warm in the processor's caches.
#include <arpa/inet.h>
#include <err.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { WARM_UP = 10, TURNS = 100, CLIENTS = 32, WAVES = 4, KEYS = 10000 };

struct twin {
  pid_t pid;
  struct sockaddr_in address;
  int control, clients[CLIENTS];
  unsigned requests;
};

static void require(int holds, const char *what) {
  if (!holds)
    err(2, "%s", what);
}

// The command gets a free port in $PORT. `control` is its input and output.
static void start(struct twin *twin, char **command) {
  struct sockaddr *address = (struct sockaddr *)&twin->address;
  socklen_t size = sizeof twin->address;
  twin->address.sin_family = AF_INET;
  twin->address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  int probe = socket(AF_INET, SOCK_STREAM, 0), ends[2];
  require(probe >= 0, "socket");
  require(!bind(probe, address, size) && !getsockname(probe, address, &size) &&
              !close(probe),
          "finding a port");
  require(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), "pair");
  require((twin->pid = fork()) >= 0, "fork");
  if (twin->pid == 0) {
    char port[sizeof "65535"];
    snprintf(port, sizeof port, "%d", ntohs(twin->address.sin_port));
    setenv("PORT", port, 1);
    dup2(ends[1], STDIN_FILENO);
    dup2(ends[1], STDOUT_FILENO);
    execv(command[0], command);
    err(2, "%s", command[0]);
  }
  close(ends[1]);
  twin->control = ends[0];
}

static void connect_clients(struct twin *twin) {
  for (int i = 0; i < CLIENTS;) {
    int client = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    require(client >= 0, "socket");
    if (!connect(client, (void *)&twin->address, sizeof twin->address)) {
      twin->clients[i++] = client;
      continue;
    }
    require(waitpid(twin->pid, NULL, WNOHANG) == 0, "the server ended");
    close(client);
    usleep(1000);
  }
}

// Sends a request, and gives the bytes that its reply must end with.
typedef const char *protocol(int client, unsigned number);

static const char *ask_nginx(int client, unsigned number) {
  static const char request[] = "GET /index.html HTTP/1.1\r\nHost: a\r\n\r\n";
  (void)number;
  require(write(client, request, strlen(request)) > 0, "request");
  return "\n200\n";
}

// Each wave sets keys, or gets those that the one before has set.
static const char *ask_redis(int client, unsigned number) {
  unsigned gets = number / CLIENTS % 2;
  char request[64];
  int size =
      snprintf(request, sizeof request, "*%s\r\n$8\r\nkey:%04u\r\n%s",
               gets ? "2\r\n$3\r\nGET" : "3\r\n$3\r\nSET",
               (number - gets * CLIENTS) % KEYS, gets ? "" : "$3\r\nxxx\r\n");
  require(write(client, request, size) == size, "request");
  return gets ? "xxx\r\n" : "+OK\r\n";
}

static void await_reply(int client, const char *end) {
  char reply[4096];
  size_t size = 0, tail = strlen(end);
  while (size < tail || memcmp(reply + size - tail, end, tail) != 0) {
    ssize_t got = read(client, reply + size, sizeof reply - size);
    require(got > 0, "reply");
    size += got;
  }
}

static double cpu_nanoseconds(pid_t pid) {
  clockid_t clock;
  struct timespec now;
  require(!clock_getcpuclockid(pid, &clock) && !clock_gettime(clock, &now),
          "the server's clock");
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

// The server's CPU time for a request.
static double server_turn(struct twin *twin, protocol *ask) {
  double before = cpu_nanoseconds(twin->pid);
  for (int wave = 0; wave < WAVES; wave++) {
    const char *end = NULL;
    for (int i = 0; i < CLIENTS; i++)
      end = ask(twin->clients[i], twin->requests++);
    for (int i = 0; i < CLIENTS; i++)
      await_reply(twin->clients[i], end);
  }
  return (cpu_nanoseconds(twin->pid) - before) / (WAVES * CLIENTS);
}

static double calls_turn(const struct twin *twin) {
  double time = 0;
  require(write(twin->control, "", 1) == 1 &&
              read(twin->control, &time, sizeof time) == sizeof time,
          "a batch of calls");
  return time;
}

static int by_value(const void *one, const void *other) {
  double a = *(const double *)one, b = *(const double *)other;
  return (a > b) - (a < b);
}

static double median(double values[TURNS]) {
  qsort(values, TURNS, sizeof *values, by_value);
  return (values[(TURNS - 1) / 2] + values[TURNS / 2]) / 2;
}

// With SCHED_BATCH a server does not preempt its client. So it finds all
// clients waiting, as at full load, where calls are the largest share.
static void share_one_processor(void) {
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET(sched_getcpu(), &set);
  require(!sched_setaffinity(0, sizeof set, &set) &&
              !sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0}),
          "scheduling");
}

int main(int argc, char **argv) {
  if (argc < 3)
    errx(2, "usage: beside calls|nginx|redis COMMAND...");
  protocol *ask = strcmp(argv[1], "nginx") == 0   ? ask_nginx
                  : strcmp(argv[1], "redis") == 0 ? ask_redis
                                                  : NULL;
  share_one_processor();
  srand(getpid());
  argv[1] = "./under";
  struct twin twins[2] = {0};
  for (int i = 0; i < 2; i++) {
    start(&twins[i], argv + 2 - i);
    if (ask)
      connect_clients(&twins[i]);
  }

  double ratios[TURNS], differences[TURNS];
  for (int turn = -WARM_UP; turn < TURNS; turn++) {
    double times[2];
    for (int n = 0, i = rand() % 2; n < 2; n++, i = !i)
      times[i] = ask ? server_turn(&twins[i], ask) : calls_turn(&twins[i]);
    if (turn >= 0) {
      ratios[turn] = times[1] / times[0];
      differences[turn] = times[1] - times[0];
    }
  }
  for (int i = 0; i < 2; i++)
    require(!kill(twins[i].pid, SIGKILL) && wait(NULL) > 0, "ending");
  // A metric must be above zero. The offset cancels in bench's "difference".
  printf("%.3f %%\n%.1f ns\n", 100 * median(ratios),
         1000 + median(differences));
}
