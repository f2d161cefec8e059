// A plugin for qemu-user that counts how often each block of guest code runs.
// The counts lie in a shared file, so a server's workers add to them, and they
// can be read while it runs.

#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// What this file uses of QEMU's interface, for which Debian has no header.
struct block;
struct instruction;
enum { INLINE_ADD_U64 };
const int qemu_plugin_version = 1;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id,
                                           void (*)(uint64_t, struct block *));
void qemu_plugin_register_vcpu_tb_exec_inline(struct block *, int operation,
                                              void *, uint64_t);
size_t qemu_plugin_tb_n_insns(const struct block *);
struct instruction *qemu_plugin_tb_get_insn(const struct block *, size_t index);
const char *qemu_plugin_insn_symbol(const struct instruction *);
void *qemu_plugin_insn_haddr(const struct instruction *);

// counter.rs reads these. The count of the first is the number of the others.
struct record {
  _Atomic uint64_t count;
  char name[56];
};

static struct record *records;
static uint64_t capacity;

// Names code that has no symbol by the file that it was mapped from.
static void name_mapping(uintptr_t address, struct record *record) {
  strcpy(record->name, "[anonymous]");
  FILE *maps = fopen("/proc/self/maps", "re");
  if (!maps)
    return;
  char line[4200];
  while (fgets(line, sizeof line, maps)) {
    char *dash, *name = strrchr(line, '/');
    uintptr_t start = strtoul(line, &dash, 16);
    if (name && start <= address && address < strtoul(dash + 1, NULL, 16))
      snprintf(record->name, sizeof record->name, "[%s]",
               strtok(name + 1, " \n"));
  }
  fclose(maps);
}

static void translated(uint64_t id, struct block *block) {
  (void)id;
  uint64_t index = ++records->count;
  if (index >= capacity) {
    fputs("the counter has no room for more blocks\n", stderr);
    _exit(1);
  }
  struct record *record = &records[index];
  const struct instruction *first = qemu_plugin_tb_get_insn(block, 0);
  const char *symbol = qemu_plugin_insn_symbol(first);
  if (symbol)
    snprintf(record->name, sizeof record->name, "%s", symbol);
  else
    name_mapping((uintptr_t)qemu_plugin_insn_haddr(first), record);
  qemu_plugin_register_vcpu_tb_exec_inline(
      block, INLINE_ADD_U64, &record->count, qemu_plugin_tb_n_insns(block));
}

// Its only argument is `counts=FILE`.
int qemu_plugin_install(uint64_t id, const void *information, int count,
                        char **arguments) {
  (void)information;
  int file = count == 1 ? open(arguments[0] + strlen("counts="), O_RDWR) : -1;
  if (file < 0)
    return 1;
  size_t size = lseek(file, 0, SEEK_END);
  records = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (records == MAP_FAILED)
    return 1;
  capacity = size / sizeof *records;
  qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
  return 0;
}
