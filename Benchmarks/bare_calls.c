// The system calls that a file for each record needs, and nothing else: no cipher, no JSON, no catalog, no
// locks. It takes the drivers' arguments, and prints the seconds for each operation.
#define _GNU_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { BLOCK = 4096, JOURNAL_BYTES = 8 << 20, LARGEST_COPY = 256 << 10, TASKS = 16, ROTATION_BATCH = 512 };
// What a frame holds for each record beside its copy: a catalog change and an audit entry.
enum { ENTRY_BYTES = 400 };

typedef struct { char text[40]; } Name;

static int store, journal;
static long file_size, journal_end, stored, operations, spare_count;
static Name *names, *spares;
static char *content;

static long checked(long result) {
  if (result >= 0) return result;
  perror("bare_calls");
  exit(1);
}

#include "required_work.h"

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

static long scattered(long index) { return index * 2246822519 % (1L << 32) % stored; }

static void read_file(long index, char *buffer) {
  int file = checked(openat(store, names[index].text, O_RDONLY | O_NOATIME));
  checked(pread(file, buffer, file_size + 1, 0));
  close(file);
  unseal(buffer, file_size);
}

// Gives a record a new file, over a spare if there is one.
static void write_file(long index) {
  Name *name = &names[index];
  sprintf(name->text, "%08lx%08lx%08lx%08lx.enc", mrand48() & 0xFFFFFFFF, lrand48(), lrand48(), lrand48());
  if (spare_count) checked(renameat(store, spares[--spare_count].text, store, name->text));
  int file = checked(openat(store, name->text, O_WRONLY | O_CREAT, 0600));
  checked(pwrite(file, content, file_size, 0));
  if (file_size > LARGEST_COPY) checked(fdatasync(file));
  close(file);
}

// One durable commit of `count` records, from `first` on.
static void commit(long first, long count) {
  int has_copies = file_size <= LARGEST_COPY;
  long size = (count * (ENTRY_BYTES + (has_copies ? file_size : 0)) + BLOCK - 1) / BLOCK * BLOCK;
  begin_commit();
  for (long index = 0; index < count; index++) seal(content, file_size);
  if (!has_copies) {
    write_file(first);
    checked(fsync(store));
  }
  seal(content, size);
  checked(pwrite(journal, content, size, journal_end));
  sync_file_range(journal, journal_end, size, SYNC_FILE_RANGE_WRITE);
  for (long index = first; has_copies && index < first + count; index++) write_file(index);
  checked(fdatasync(journal));
  end_commit();
  journal_end += size;
  if (journal_end < JOURNAL_BYTES) return;
  checked(syncfs(store));
  journal_end = 0;
}

static void *read_every_other(void *first) {
  char *buffer = malloc(file_size + 1);
  for (long index = (long)first; index < operations; index += 2) read_file(index, buffer);
  free(buffer);
  return NULL;
}

static void run(const char *work) {
  if (!strcmp(work, "import")) {
    for (long index = 0; index < operations; index++) {
      seal(content, file_size);
      write_file(index);
    }
  } else if (!strcmp(work, "put")) {
    for (long index = 0; index < operations; index++) commit(stored + index, 1);
  } else if (!strcmp(work, "put-tasks")) {
    for (long index = 0; index < operations; index += TASKS) {
      commit(stored + index, operations - index < TASKS ? operations - index : TASKS);
    }
  } else if (!strcmp(work, "overwrite")) {
    for (long index = 0; index < operations; index++) {
      Name old = names[scattered(index)];
      commit(scattered(index), 1);
      spares[spare_count++] = old;
    }
  } else if (!strcmp(work, "rotate")) {
    for (long first = 0; first < stored; first += ROTATION_BATCH) {
      Name old[ROTATION_BATCH];
      long count = stored - first < ROTATION_BATCH ? stored - first : ROTATION_BATCH;
      memcpy(old, names + first, count * sizeof(Name));
      for (long index = first; index < first + count; index++) {
        read_file(index, content);
        seal(content, file_size);
        write_file(index);
      }
      checked(syncfs(store));
      memcpy(spares + spare_count, old, count * sizeof(Name));
      spare_count += count;
    }
  } else if (!strcmp(work, "get")) {
    for (long index = 0; index < operations; index++) {
      read_shared_state();
      read_file(scattered(index), content);
    }
    return;
  } else {  // verify
    pthread_t other;
    pthread_create(&other, NULL, read_every_other, (void *)1);
    read_every_other((void *)0);
    pthread_join(other, NULL);
    return;
  }
  while (spare_count) checked(unlinkat(store, spares[--spare_count].text, 0));
  checked(syncfs(store));
}

int main(int count, char **arguments) {
  if (count != 6) return 2;
  stored = atol(arguments[4]);
  operations = atol(arguments[5]);
  FILE *documents = fopen(arguments[3], "r");
  size_t capacity = 0;
  if (!documents) checked(-1);
  file_size = (checked(getline(&content, &capacity, documents)) + BLOCK - 1) / BLOCK * BLOCK;
  content = calloc(1, JOURNAL_BYTES + LARGEST_COPY + TASKS * BLOCK + file_size);
  names = calloc(stored + operations, sizeof(Name));
  spares = calloc(2 * ROTATION_BATCH, sizeof(Name));
  // Two runs with one seed would give two files one name.
  srand48(now() * 1e9);

  mkdir(arguments[2], 0700);
  store = checked(open(arguments[2], O_RDONLY | O_DIRECTORY));
  DIR *listing = opendir(arguments[2]);
  long listed = 0;
  for (struct dirent *entry; listed < stored && (entry = readdir(listing));) {
    if (strstr(entry->d_name, ".enc")) strcpy(names[listed++].text, entry->d_name);
  }
  stored = listed;
  journal = checked(openat(store, "journal", O_RDWR | O_CREAT, 0600));
  checked(pwrite(journal, content, JOURNAL_BYTES + LARGEST_COPY + TASKS * BLOCK, 0));
  checked(fsync(journal));
  prepare_required_work(store);

  double start = now();
  run(arguments[1]);
  printf("%g\n", (now() - start) / operations);
}
