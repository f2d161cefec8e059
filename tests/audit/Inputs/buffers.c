// Each function needs the part of `baseline` that it is named for.

#include <stdio.h>
#include <string.h>

#define KEPT __attribute__((noinline))

KEPT int needs_canary(const char *format, int number) {
  char text[64];
  int length = snprintf(text, sizeof text, format, number);
  if (length > 3)
    return puts(text);
  return length;
}

KEPT int needs_probes(const char *format) {
  char text[200000];
  return snprintf(text, sizeof text, format, 1) + puts(text);
}

KEPT int needs_probe_loop(const char *format, size_t size) {
  char text[size];
  return snprintf(text, size, format, 1) + puts(text);
}

KEPT int needs_fortify(int number) { return printf("%d\n", number); }

KEPT int needs_nothing(int number) { return number * 3; }

int main(int count, char **words) {
  return needs_canary(words[0], count) + needs_probes(words[0]) +
             needs_probe_loop(words[0], strlen(words[0])) +
             needs_fortify(count) + needs_nothing(count) <
         0;
}
