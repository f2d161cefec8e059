// The same code gets fewer fillers in a loop, and fewer yet where a profile
// finds it hot. Each statement is three instructions.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: printf 'hot:9000000:9000000\n 0: 9000000\n' > profile
// RUN: added() { size() { "$@" -O1 -g -c %s -o a.o && llvm-objdump -d --disassemble-symbols=$name a.o | wc -l; }; \
// RUN:   name=$1; shift; echo $(($(size %diversify -fhauberk-seed=1 "$@") - $(size clang "$@"))); }; \
// RUN:   usual=$(added hot) looping=$(added looping) hot=$(added hot -fprofile-sample-use=profile); \
// RUN:   echo $usual $looping $hot; test $usual -gt $looping -a $looping -gt $hot -a $hot -gt 0
#define FOUR(code) code code code code
#define WORK FOUR(FOUR(FOUR(FOUR(cells[1] = cells[2] ^ cells[3];))))

void hot(volatile int *cells) { WORK }

void looping(volatile int *cells) {
  while (cells[0]) {
    WORK
  }
}
