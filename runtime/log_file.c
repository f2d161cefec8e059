// Opens a log for a process that may have more rights than the owners of the
// folders on its path.
//
// The kernel follows any symbolic link, so the path is walked here, one name at
// a time. A link is followed only to a folder, and only from a folder that
// nobody but root can change.

#include "destination.h"
#include "system.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { MOST_LINKS = 8, FOLDER = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC };

struct walk {
  long folder;
  // What is left of the path. It ends where `text` does, so that a link's
  // target can be put before it.
  char *rest;
  char text[2 * LONGEST_PATH];
};

static void prepend(struct walk *walk, const char *text, size_t length) {
  while (length)
    *--walk->rest = text[--length];
}

static long enter(struct walk *walk, const char *name) {
  long folder = SYSCALL(SYS_openat, walk->folder, name, FOLDER);
  if (folder < 0)
    return folder;
  if (walk->folder != AT_FDCWD)
    SYSCALL(SYS_close, walk->folder);
  walk->folder = folder;
  return 0;
}

static long follow(struct walk *walk, const char *name) {
  char target[LONGEST_PATH];
  long length =
      SYSCALL(SYS_readlinkat, walk->folder, name, target, sizeof target);
  if (length <= 0)
    return -ENOTDIR;
  struct stat folder;
  if (SYSCALL(SYS_fstat, walk->folder, &folder) < 0 || folder.st_uid != 0 ||
      folder.st_mode & (S_IWGRP | S_IWOTH))
    return -ELOOP;
  if (length == sizeof target || length >= walk->rest - walk->text)
    return -ENAMETOOLONG;
  prepend(walk, "/", 1);
  prepend(walk, target, length);
  return *target == '/' ? enter(walk, "/") : 0;
}

// Leaves only the file's own name.
static long enter_folders(struct walk *walk) {
  long result = enter(walk, "/");
  int links = 0;
  for (char *at = walk->rest; result == 0 && *at; ++at) {
    if (*at != '/')
      continue;
    *at = 0;
    const char *name = walk->rest;
    walk->rest = at + 1;
    result = *name ? enter(walk, name) : 0;
    if (result == -ENOTDIR)
      result = ++links > MOST_LINKS ? -ELOOP : follow(walk, name);
    at = walk->rest - 1;
  }
  return result;
}

// A second name may be a hard link to any file. In a folder such as /tmp,
// anybody may have made the file.
static long check_file(long file, long its_folder, size_t size) {
  struct stat status, folder;
  struct rlimit limit;
  long result = SYSCALL(SYS_fstat, file, &status)
                    ?: SYSCALL(SYS_fstat, its_folder, &folder)
                    ?: SYSCALL(SYS_prlimit64, 0, RLIMIT_FSIZE, 0, &limit);
  if (result)
    return result;
  if (!S_ISREG(status.st_mode) || status.st_nlink != 1 ||
      (folder.st_mode & S_IWOTH && status.st_uid != folder.st_uid &&
       status.st_uid != SYSCALL(SYS_geteuid)))
    return -EPERM;
  // Past the limit, a write raises SIGXFSZ.
  return status.st_size + size > limit.rlim_cur ? -EFBIG : 0;
}

static long open_file(const struct walk *walk, size_t size) {
  long file = SYSCALL(SYS_openat, walk->folder, walk->rest,
                      O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK |
                          O_NOCTTY | O_CLOEXEC,
                      S_IRUSR | S_IWUSR);
  if (file < 0)
    return file;
  long result = check_file(file, walk->folder, size);
  if (result < 0)
    SYSCALL(SYS_close, file);
  return result ?: file;
}

long __hauberk_open_log(const char *path, size_t size) {
  struct walk walk;
  walk.folder = AT_FDCWD;
  walk.rest = walk.text + sizeof walk.text;
  size_t length = 0;
  while (path[length++])
    ;
  prepend(&walk, path, length);
  long result = enter_folders(&walk) ?: open_file(&walk, size);
  if (walk.folder != AT_FDCWD)
    SYSCALL(SYS_close, walk.folder);
  return result;
}
