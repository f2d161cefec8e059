// The sizes that libc.models gives are those of this libc.
// RUN: hauberk-cc -Werror -I%zero %s -o %t && %t | while read -r name size; do \
// RUN:   cat %root/abi/glibc/libc.models %if x86_64 %{ %root/abi/glibc/x86_64/*.models %} | grep -E "^(\w+ )*$name[ (]" | \
// RUN:   tail -1 | grep -E "writes p (result \* )?$size( |$)" || exit 1; done

#include <stddef.h>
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
  if (sizeof(struct epoll_event) == sizeof(uint32_t) + sizeof(epoll_data_t))
    SIZE("epoll_wait", struct epoll_event);
  SIZE("time", time_t);
  SIZE("gettimeofday", struct timeval);
  SIZE("clock_gettime", struct timespec);
  SIZE("getrlimit", struct rlimit);
  // musl has more room after the last member, which it leaves alone.
  printf("getrusage %zu\n", offsetof(struct rusage, ru_nivcsw) + sizeof(long));
  SIZE("uname", struct utsname);
}
