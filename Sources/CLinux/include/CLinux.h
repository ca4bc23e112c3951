// The few Linux calls that Swift's Glibc module hides. Each returns as its system call does.
#pragma once
#include <stdbool.h>
#include <sys/stat.h>

#include "CProcess.h"
#include "CSocket.h"

int clinux_sync_file_system(int descriptor);

/// Starts writing a range of a file to the disk, and does not wait.
void clinux_start_write_back(int file, long offset, long count);

/// Waits for the writing that has started, and fails if any has failed. It flushes no cache of the disk.
int clinux_await_write_back(int file);

/// 1 if `syncfs` is known to make this file system durable, 0 if not, -1 on failure. On FUSE and other stacked or
/// shared file systems it can report success without having asked the layer below.
int clinux_can_sync_file_system(int descriptor);

/// How many processors this thread may run on.
long clinux_processor_count(void);

/// Opens a directory only to reach the files in it by name, which takes no right to list it.
int clinux_open_directory_for_lookup(const char *path);

/// As `fstat`, but without the times. Asking for those makes Linux stamp the next write finely, and then
/// each `fdatasync` of the file has to write its inode too.
int clinux_status_without_times(int descriptor, struct stat *status);

/// `openat`, but reading the file will not set its access time where the caller may ask for that. Setting it
/// costs a write of the inode, and tells which record was read.
int clinux_open_leaving_access_time(int directory, const char *name, int flags, mode_t mode);

long clinux_read_directory(int descriptor, void *buffer, long size);
int clinux_rename_without_replacing(int directory, const char *from, const char *to);

/// Sets an open-file-description lock of `type` (F_RDLCK, F_WRLCK, F_UNLCK) on one byte, without waiting.
int clinux_set_lock(int descriptor, int byte, int type);

/// 1 if another open file description holds a lock on the byte, 0 if none does, -1 on failure.
int clinux_is_locked(int descriptor, int byte);

/// Zeroes the vector registers, where ciphers and memcpy leave key bytes that a core image would show.
void clinux_clear_vector_registers(void);

/// A pipe whose ends are closed on exec.
int clinux_pipe(int ends[2]);

/// False if SIGCHLD is ignored or handled, so that a child may be gone before its status is asked for.
bool clinux_keeps_exit_statuses(void);

/// Starts `path` with `descriptors[n]` as its descriptor n, no other descriptor, and default signal handling.
/// None of `descriptors` may be below `count`. Returns the process id.
int clinux_spawn(const char *path, char *const *arguments, char *const *environment, const int *descriptors,
                 int count, bool in_own_group);

/// A file that has no name and lies on no disk, closed on exec.
int clinux_memory_file(void);
