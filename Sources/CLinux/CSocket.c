#define _GNU_SOURCE
#include "CSocket.h"

#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

static int make_address(struct sockaddr_un *address, const char *path) {
  size_t length = strlen(path);
  // An empty path would name an abstract socket, which has no permissions.
  if (length == 0 || length >= sizeof address->sun_path) {
    errno = length == 0 ? ENOENT : ENAMETOOLONG;
    return -1;
  }
  *address = (struct sockaddr_un){.sun_family = AF_UNIX};
  memcpy(address->sun_path, path, length);
  return 0;
}

static int option(int socket, int name) {
  int value;
  socklen_t size = sizeof value;
  return getsockopt(socket, SOL_SOCKET, name, &value, &size) == -1 ? -1 : value;
}

int clinux_unix_socket(void) { return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0); }

int clinux_bind_to_path(int socket, const char *path) {
  struct sockaddr_un address;
  return make_address(&address, path) == -1 ? -1 : bind(socket, (struct sockaddr *)&address, sizeof address);
}

int clinux_connect_to_path(int socket, const char *path) {
  struct sockaddr_un address;
  return make_address(&address, path) == -1 ? -1 : connect(socket, (struct sockaddr *)&address, sizeof address);
}

int clinux_accept(int listener) { return accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK); }

long clinux_peer_user(int socket) {
  struct ucred peer;
  socklen_t size = sizeof peer;
  return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == -1 ? -1 : (long)peer.uid;
}

int clinux_socket_family(int descriptor) { return option(descriptor, SO_DOMAIN); }

int clinux_listening_path(int socket, char *path, int size) {
  if (option(socket, SO_DOMAIN) != AF_UNIX || option(socket, SO_TYPE) != SOCK_STREAM ||
      option(socket, SO_ACCEPTCONN) != 1) {
    return 0;
  }
  struct sockaddr_un address = {0};
  socklen_t address_size = sizeof address;
  if (getsockname(socket, (struct sockaddr *)&address, &address_size) == -1) return -1;
  int length = (int)strnlen(address.sun_path, sizeof address.sun_path);
  if (length > size) return 0;
  memcpy(path, address.sun_path, length);
  return length;
}
