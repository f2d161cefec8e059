// A cast of `execvpe` to data would make it valid in every slot of the process.
#include "typed_spawn.h"

#include <unistd.h>

int posix_spawnp(pid_t *restrict child, const char *restrict name,
                 const posix_spawn_file_actions_t *actions,
                 const posix_spawnattr_t *restrict given,
                 char *const arguments[restrict],
                 char *const environment[restrict]) {
  posix_spawnattr_t searching = given ? *given : (posix_spawnattr_t){0};
  searching.__fn = (void *(*)())__execvpe;
  return posix_spawn(child, name, actions, &searching, arguments, environment);
}
