// Preloaded before nss_wrapper, this makes its name service fail for now. While
// the file that TEST_OUTAGE names exists, each lookup adds a byte to it and
// fails. If the file starts with "hang", the lookup first waits for it to go.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int getaddrinfo(const char* host, const char* service,
                const struct addrinfo* hints, struct addrinfo** found) {
  const char* path = getenv("TEST_OUTAGE");
  FILE* file = fopen(path, "r+");
  if (file == NULL) {
    __typeof__(&getaddrinfo) next = dlsym(RTLD_NEXT, "getaddrinfo");
    return next(host, service, hints, found);
  }
  const int hang = fgetc(file) == 'h';
  fseek(file, 0, SEEK_END);
  fputc('.', file);
  fclose(file);
  while (hang && access(path, F_OK) == 0) usleep(10000);
  return EAI_AGAIN;
}
