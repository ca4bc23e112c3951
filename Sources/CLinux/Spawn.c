#define _GNU_SOURCE
#include "CLinux.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <unistd.h>

int clinux_pipe(int ends[2]) { return pipe2(ends, O_CLOEXEC); }

int clinux_memory_file(void) { return memfd_create("secstore", MFD_CLOEXEC); }

bool clinux_keeps_exit_statuses(void) {
  struct sigaction action;
  return sigaction(SIGCHLD, NULL, &action) == 0 && action.sa_handler == SIG_DFL && !(action.sa_flags & SA_NOCLDWAIT);
}

int clinux_spawn(const char *path, char *const *arguments, char *const *environment, const int *descriptors,
                 int count, bool in_own_group) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  sigset_t all, none;
  sigfillset(&all);
  sigemptyset(&none);
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK |
                                            (in_own_group ? POSIX_SPAWN_SETPGROUP : 0));

  int failure = 0;
  for (int target = 0; target < count && !failure; target++) {
    failure = posix_spawn_file_actions_adddup2(&actions, descriptors[target], target);
  }
#if __GLIBC_PREREQ(2, 34)
  if (!failure) failure = posix_spawn_file_actions_addclosefrom_np(&actions, count);
#endif
  pid_t process = -1;
  if (!failure) failure = posix_spawn(&process, path, &actions, &attributes, arguments, environment);

  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  errno = failure;
  return failure ? -1 : process;
}
