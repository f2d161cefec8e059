// In a wholly hardened program, a type is open if it goes through a pipe or lies
// in shared memory, or if its pointers are reached as data. Others stay closed.
// RUN: each-level runs %t %s
// RUN: CASES='private measured indexed' each-level stops %t %s
#include "handlers.h"
#include "intruder.h"

#include <stddef.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/wait.h>

#define RECORD(name)                                                           \
  struct name {                                                                \
    long key;                                                                  \
    handler run, other;                                                        \
  }
RECORD(piped);
RECORD(wrapped);
RECORD(buffered);
RECORD(copied);
RECORD(gathered);
RECORD(shared);
RECORD(slotted);
RECORD(mapped);
RECORD(measured);
struct indexed {
  void (*run)(void), (*other)(void);
};

static int ends[2];

NOINLINE static void send_all(const void *data, size_t size) {
  const char *next = data;
  EXPECT(write(ends[1], next, size) == (ssize_t)size);
}

NOINLINE static void receive_all(void *data, size_t size) {
  EXPECT(read(ends[0], data, size) == (ssize_t)size);
}

NOINLINE static int dispatch(void *message) {
  return ((struct buffered *)message)->run(0);
}

static void through_pipe(void) {
  EXPECT(pipe(ends) == 0);
  struct piped sent = {.run = one}, got;
  EXPECT(write(ends[1], &sent, sizeof sent) == read(ends[0], &got, sizeof got));
  EXPECT(got.run(0) == 1);

  struct wrapped whole;
  send_all(&(struct wrapped){.run = two}, sizeof whole);
  receive_all(&whole, sizeof whole);
  EXPECT(whole.run(0) == 2);

  long (*lone)(long) = labs, (*arrived)(long);
  send_all((void *)&lone, sizeof lone);
  receive_all((void *)&arrived, sizeof arrived);
  EXPECT(arrived(-3) == 3);

  _Alignas(long) char buffer[sizeof(struct buffered)];
  memcpy(buffer, &(struct buffered){.run = one}, sizeof buffer);
  send_all(buffer, sizeof buffer);
  _Alignas(long) char inbox[sizeof buffer];
  receive_all(inbox, sizeof inbox);
  EXPECT(dispatch(inbox) == 1);
  struct copied copy = {.run = two};
  memcpy(&copy, inbox, sizeof copy);
  EXPECT(copy.run(0) == 1);

  struct gathered out = {.run = two}, in;
  EXPECT(writev(ends[1], &(struct iovec){&out, sizeof out}, 1) ==
         readv(ends[0], &(struct iovec){&in, sizeof in}, 1));
  EXPECT(in.run(0) == 2);
}

NOINLINE static void *share(size_t size) {
  return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
              -1, 0);
}

static void in_shared_memory(void) {
  struct shared *both = share(sizeof *both);
  both->run = one;
  if (fork() == 0) {
    both->run = two;
    _exit(0);
  }
  wait(NULL);
  EXPECT(both->run(0) == 2);
}

NOINLINE static void **slot(void *object, size_t offset) {
  return (void **)((char *)object + offset);
}

static void by_offset(void) {
  static struct slotted base = {.run = two}, derived;
  size_t offset = offsetof(struct slotted, run);
  *slot(&derived, offset) = *slot(&base, offset);
  handler fetched;
  memcpy((void *)&fetched, (char *)&derived + offset, sizeof fetched);
  EXPECT(derived.run(0) == 2 && fetched(0) == 2);
}

NOINLINE int victim(char how) {
  struct mapped *own = mmap(NULL, sizeof *own, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *own = (struct mapped){0, one, evil};
  struct measured cleared = {1, one, evil};
  memset(&cleared, 0, offsetof(struct measured, run));
  if (how == 'p')
    corrupt('s', &own->run, &own->other);
  if (how == 'm')
    corrupt('s', &cleared.run, &cleared.other);
  struct indexed table = {nothing, marker};
  if (how == 'i')
    corrupt('s', &table.run, &table.other);
  size_t offset = OPAQUE(offsetof(struct indexed, run));
  table.run();
  (*(void (**)(void))((char *)&table + offset))();
  return own->run(-1) + cleared.run(-1);
}

int main(int argc, char **argv) {
  through_pipe();
  in_shared_memory();
  by_offset();
  return victim(*argv[argc - 1]);
}
