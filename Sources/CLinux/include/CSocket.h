// The socket calls that Swift's Glibc module hides or makes awkward. Each returns as its system call does.
#pragma once

/// A Unix stream socket that does not block and is closed on exec.
int clinux_unix_socket(void);

/// These fail with ENAMETOOLONG if the path does not fit, and ENOENT if it is empty.
int clinux_bind_to_path(int socket, const char *path);
int clinux_connect_to_path(int socket, const char *path);

/// The next connection, which does not block and is closed on exec.
int clinux_accept(int listener);

/// The effective user id that the other end had when it connected, as the kernel vouches.
long clinux_peer_user(int socket);

/// The socket's address family. Fails with ENOTSOCK for any other file.
int clinux_socket_family(int descriptor);

/// Copies the path of a listening Unix stream socket, and returns its length. That is 0 for every other
/// kind of socket, one with an abstract name included.
int clinux_listening_path(int socket, char *path, int size);
