// Copies of any size, alignment and overlap carry each valid tag, and make no
// invalid pointer valid. Signals land in them meanwhile.
// RUN: hauberk-cc -O2 %s -o %t && %t 3000
// RUN: %if x86_64 %{ for cpu in Westmere max; do QUIET=1 qemu-x86_64 -cpu $cpu %t 100 || exit; done %}
// RUN: for count in 4 4000 "4 down"; do stopped %t 0 $count || exit; done
// RUN: clang -O2 %s -o %t.plain && diverted %t.plain 0 4000
#include "handlers.h"
#include "intruder.h"

#include <signal.h>
#include <sys/time.h>

enum { SIZE = 1 << 16, WORD = sizeof(handler) };
struct __attribute__((packed)) slot {
  handler run;
};

// Their addresses are odd, so that none can share a zero byte with the next.
#define ODD __attribute__((aligned(16), patchable_function_entry(1, 1)))
ODD static int first(int value) { return value + 1; }
ODD static int second(int value) { return value + 2; }

static char bytes[SIZE];
// For each byte: the answer of the pointer that it is a part of, and its place there.
static struct part {
  char answer, offset;
} model[SIZE];

static size_t draw(size_t limit) { return (size_t)random() % limit; }

static void store(size_t at) {
  char answer = (char)(1 + draw(2));
  ((struct slot *)&bytes[at])->run = answer == 1 ? first : second;
  for (int i = 0; i < WORD; ++i)
    model[at + i] = (struct part){answer, (char)i};
}

// A pointer that a copy cuts is gone.
static void cut_at(struct part *parts, size_t at) {
  size_t start = at - parts[at].offset;
  if (start != at)
    memset(&parts[start], 0, WORD * sizeof *parts);
}

static void copy(size_t to, size_t from, size_t size) {
  static struct part source[SIZE];
  memcpy(source, model, sizeof model);
  cut_at(source, from);
  cut_at(source, from + size);
  cut_at(model, to);
  cut_at(model, to + size);
  memcpy(&model[to], &source[from], size * sizeof *model);
  memmove(&bytes[to], &bytes[from], size);
  for (size_t at = to; at < to + size; ++at)
    if (model[at].answer && !model[at].offset)
      EXPECT(((struct slot *)&bytes[at])->run(0) == model[at].answer);
}

static void play(size_t unit) {
  size_t size = (1 + draw(draw(2) ? 40 << draw(3) : 20000)) / unit * unit;
  size_t from = draw(SIZE - size - WORD) / unit * unit, step = WORD << draw(4);
  cut_at(model, from);
  for (size_t at = from; at + WORD < from + size; at += step) {
    cut_at(model, at);
    cut_at(model, at + WORD);
    store(at);
  }
  size_t near = from + draw(600) - 300;
  size_t to = draw(2) && near < SIZE - size ? near : draw(SIZE - size);
  copy(to / unit * unit, from, size);
}

static int move_corrupt(size_t count, int down) {
  static handler slots[SIZE / WORD], spare = evil;
  for (size_t i = 0; i < count; ++i)
    slots[i] = one;
  corrupt('o', &slots[count / 2], &spare);
  memmove((void *)&slots[!down], (void *)&slots[down], count * WORD);
  return through(&slots[count / 2 + !down - down]);
}

static void ignore(int number) { (void)number; }

int main(int argc, char **argv) {
  if (argc > 2)
    return move_corrupt(strtoul(argv[2], NULL, 10), argc > 3);
  signal(SIGALRM, ignore);
  // QEMU 7.2 misaligns the stack of a handler.
  if (!getenv("QUIET"))
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
  for (long round = strtol(argv[1], NULL, 10), half = round / 2; round--;)
    play(round > half ? WORD : 1);
  return 0;
}
