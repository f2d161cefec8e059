// musl keeps the `exec` function of a spawn in a `void *` of the attributes.
// Here that member is a function pointer, and so has a tag.
#define _GNU_SOURCE
#define __fn (*__fn)()
#include <spawn.h>
#undef __fn
