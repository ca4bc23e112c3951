// The Linux calls that the command needs for its own process.
#pragma once

/// The program's argument at `index`, or null past the last. Swift's own list is empty without /proc.
const char *clinux_argument(long index);

/// Stops core dumps, also to a handler that ignores the size limit, and reads by the user's other processes.
int clinux_forbid_dumps(void);

/// 1 if the path is on tmpfs or ramfs, 0 if it is not, -1 on failure.
int clinux_is_in_memory(const char *path);

/// The width of the terminal in columns, or -1.
int clinux_terminal_width(int descriptor);
