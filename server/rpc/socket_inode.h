#ifndef GAMMAD_SERVER_RPC_SOCKET_INODE_H_
#define GAMMAD_SERVER_RPC_SOCKET_INODE_H_

#include <sys/stat.h>

namespace gammad {

// Tells a socket that gRPC owns from a later owner of its descriptor's number.
// It is 0 for anything but a socket.
inline ino_t SocketInode(int descriptor) {
  struct stat info {};
  return fstat(descriptor, &info) == 0 && S_ISSOCK(info.st_mode) ? info.st_ino
                                                                 : 0;
}

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_SOCKET_INODE_H_
