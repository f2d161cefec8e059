// The sizes that libc.models gives are those of this libc.
// RUN: hauberk-cc -Werror -I%zero %s -o %t && %t | while read -r name size; do \
// RUN:   grep -qE "(^| )$name[ (].*writes p (result \* )?$size( |$)" %root/abi/glibc/libc.models || exit 1; done

#include <stdio.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>

#define SIZE(name, type) printf(name " %zu\n", sizeof(type))

int main(void) {
  SIZE("stat", struct stat);
  SIZE("fstat", struct stat);
  SIZE("fstatat", struct stat);
  SIZE("epoll_wait", struct epoll_event);
  SIZE("time", time_t);
  SIZE("gettimeofday", struct timeval);
  SIZE("clock_gettime", struct timespec);
  SIZE("getrlimit", struct rlimit);
  SIZE("getrusage", struct rusage);
  SIZE("uname", struct utsname);
}
