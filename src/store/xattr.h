/* Extended attributes of the entry that fd has open, be it with O_PATH. Names are plaintext, with
 * their namespace. As with the system calls, a size of 0 asks for the length alone.
 *
 * While a migration is unfinished, reading finds attributes under either keys. */
#ifndef STORE_XATTR_H
#define STORE_XATTR_H

#include "store/store.h"

bool xattr_is_acl(const char *name);

ssize_t xattr_get(const struct store *store, int fd, const char *name, void *value, size_t size);

/* Leaves out backing attributes that do not decipher. */
ssize_t xattr_list(const struct store *store, int fd, char *names, size_t size);

int xattr_set(const struct store *store, int fd, const char *name, const void *value, size_t size,
              int flags);
int xattr_remove(const struct store *store, int fd, const char *name);

/* Deciphers a backing attribute's name under these keys. name needs room for 256 bytes. */
bool xattr_decode_name(const struct keyset *keys, const char *stored, char *name);

#endif
