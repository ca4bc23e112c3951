// Preloaded into a process, this refuses every new file and directory. NO_NEW_FILES says why:
// "inodes" or "blocks" have run out, the "quota" is reached, or the file system has some "other" limit.
// NEW_FILES_LEFT lets so many files through first.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

static int cause_is(const char *cause) { return strcmp(getenv("NO_NEW_FILES"), cause) == 0; }

static int refuse(void) {
  errno = cause_is("quota") ? EDQUOT : ENOSPC;
  return -1;
}

static int has_room(void) {
  static int made;
  const char *left = getenv("NEW_FILES_LEFT");
  return left && made++ < atoi(left);
}

int openat(int directory, const char *name, int flags, ...) {
  int is_new = flags & O_CREAT && faccessat(directory, name, F_OK, 0) != 0;
  if ((is_new || (flags & O_TMPFILE) == O_TMPFILE) && !has_room()) return refuse();
  return syscall(SYS_openat, directory, name, flags, 0600);
}

int open(const char *path, int flags, ...) { return openat(AT_FDCWD, path, flags); }

int mkdir(const char *path, mode_t mode) { return refuse(); }

int statvfs(const char *path, struct statvfs *status) {
  *status = (struct statvfs){.f_frsize = 4096, .f_blocks = 1 << 24, .f_files = 1 << 20};
  status->f_bavail = cause_is("blocks") ? 0 : 1 << 23;
  status->f_favail = cause_is("inodes") ? 0 : 1 << 19;
  return 0;
}
