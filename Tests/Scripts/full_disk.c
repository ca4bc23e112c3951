// Preloaded into a process, this makes its disk full: a file can be overwritten but gets no new block.
#define _GNU_SOURCE
#include <errno.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int needs_a_block(int file, off_t end) {
  struct stat status;
  if (file <= STDERR_FILENO || fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) return 0;
  if (end <= (status.st_size + 4095) / 4096 * 4096) return 0;
  errno = ENOSPC;
  return 1;
}

ssize_t pwrite(int file, const void *bytes, size_t count, off_t offset) {
  return needs_a_block(file, offset + count) ? -1 : syscall(SYS_pwrite64, file, bytes, count, offset);
}

ssize_t write(int file, const void *bytes, size_t count) {
  return needs_a_block(file, lseek(file, 0, SEEK_CUR) + count) ? -1 : syscall(SYS_write, file, bytes, count);
}
