#define _GNU_SOURCE
#include "CLinux.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

int clinux_sync_file_system(int descriptor) { return syncfs(descriptor); }

void clinux_start_write_back(int file, long offset, long count) {
  sync_file_range(file, offset, count, SYNC_FILE_RANGE_WRITE);
}

int clinux_await_write_back(int file) {
  if (sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WAIT_AFTER) == 0) return 0;
  // Some sandboxes refuse the call.
  return errno == ENOSYS || errno == EPERM || errno == EINVAL || errno == EOPNOTSUPP ? fdatasync(file) : -1;
}

int clinux_can_sync_file_system(int descriptor) {
  struct statfs found;
  if (fstatfs(descriptor, &found) == -1) return -1;
  switch ((unsigned int)found.f_type) {
    case 0x0000EF53:  // ext2, ext3 and ext4
    case 0x58465342:  // XFS
    case 0x9123683E:  // Btrfs
    case 0xF2F52010:  // F2FS
    case 0x2FC12FC1:  // ZFS
    case 0xCA451A4E:  // bcachefs
    case 0x794C7630:  // overlayfs, which passes the call on to its upper layer
    case 0x01021994:  // tmpfs
      return 1;
    default:
      return 0;
  }
}

long clinux_processor_count(void) {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
}

int clinux_open_directory_for_lookup(const char *path) { return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC); }

int clinux_status_without_times(int descriptor, struct stat *status) {
  struct statx found;
  unsigned int wanted = STATX_TYPE | STATX_MODE | STATX_NLINK | STATX_UID | STATX_GID | STATX_SIZE | STATX_INO;
  // Some sandboxes refuse the newer call.
  if (statx(descriptor, "", AT_EMPTY_PATH, wanted, &found) == -1) return fstat(descriptor, status);
  *status = (struct stat){
      .st_mode = found.stx_mode, .st_nlink = found.stx_nlink, .st_uid = found.stx_uid, .st_size = found.stx_size,
      .st_gid = found.stx_gid, .st_ino = found.stx_ino};
  return 0;
}

int clinux_open_leaving_access_time(int directory, const char *name, int flags, mode_t mode) {
  int file = openat(directory, name, flags | O_NOATIME, mode);
  return file == -1 && errno == EPERM ? openat(directory, name, flags, mode) : file;
}

long clinux_read_directory(int descriptor, void *buffer, long size) {
  return syscall(SYS_getdents64, descriptor, buffer, size);
}

int clinux_rename_without_replacing(int directory, const char *from, const char *to) {
  return renameat2(directory, from, directory, to, RENAME_NOREPLACE);
}

int clinux_set_lock(int descriptor, int byte, int type) {
  struct flock lock = {.l_type = (short)type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
  return fcntl(descriptor, F_OFD_SETLK, &lock);
}

int clinux_is_locked(int descriptor, int byte) {
  struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
  if (fcntl(descriptor, F_OFD_GETLK, &lock) == -1) return -1;
  return lock.l_type != F_UNLCK;
}

// The calling convention lets a function change these registers, so no clobber list is needed.
__attribute__((noinline)) void clinux_clear_vector_registers(void) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512vl")) {
    __asm__ volatile(
        ".irp n,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
        "vpxord %xmm\\n, %xmm\\n, %xmm\\n\n"
        ".endr");
  }
  if (__builtin_cpu_supports("avx")) {
    __asm__ volatile("vzeroall");
  } else {
    __asm__ volatile(
        ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
        "pxor %xmm\\n, %xmm\\n\n"
        ".endr");
  }
#elif defined(__aarch64__)
  __asm__ volatile(
      ".irp n,0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
      "movi v\\n\\().16b, #0\n"
      ".endr");
#endif
}
