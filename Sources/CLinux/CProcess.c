#include "CProcess.h"

#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/vfs.h>

static int argument_count;
static char **arguments;

// glibc passes constructors what it passes main.
__attribute__((constructor)) static void note_arguments(int count, char **values) {
  argument_count = count;
  arguments = values;
}

const char *clinux_argument(long index) { return index < argument_count ? arguments[index] : 0; }

int clinux_forbid_dumps(void) {
  struct rlimit none = {0, 0};
  return setrlimit(RLIMIT_CORE, &none) == -1 ? -1 : prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
}

int clinux_is_in_memory(const char *path) {
  struct statfs system;
  if (statfs(path, &system) == -1) return -1;
  return system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC;
}

int clinux_terminal_width(int descriptor) {
  struct winsize size;
  return ioctl(descriptor, TIOCGWINSZ, &size) == -1 ? -1 : size.ws_col;
}
