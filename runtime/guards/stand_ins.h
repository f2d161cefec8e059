// Finds a thread's stand-in for a cleanup handler. A libc's cleanup.c includes
// this after its own `stand_ins`, each of which has an `owner`.
#ifndef HAUBERK_GUARDS_STAND_INS_H
#define HAUBERK_GUARDS_STAND_INS_H

static struct stand_in *stand_in_for(const void *owner) {
  for (int i = 0; i < NESTED_CLEANUPS; ++i)
    if (stand_ins[i].owner == owner)
      return &stand_ins[i];
  return NULL;
}

// A program that has jumped out of a push has left its stand-in behind.
static struct stand_in *free_stand_in_for(const void *owner) {
  struct stand_in *left = stand_in_for(owner);
  return left ? left : stand_in_for(NULL);
}

#endif
