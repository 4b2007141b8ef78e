/* A store as a whole. */
#ifndef STORE_ROOT_H
#define STORE_ROOT_H

#include "store/inode.h"
#include "volume/volume.h"

#include <sys/statvfs.h>

/* Opens the tree of an unlocked volume for reading, beside any writer. It borrows the folder and
 * the keys, and must not move. Closing may follow a failure too, or a zeroed store. */
int store_open(struct store *store, const struct volume *volume);

/* The same for a folder that is not enciphered. */
int store_open_plain(struct store *store, const char *path);

/* Frees every inode, referenced or not. */
void store_close(struct store *store);

/* Readies the store for a mount that may have this many descriptors open. */
void store_mount(struct store *store, size_t descriptors);

/* Lists the address of every inode, which may be freed at any time and is good only as a number.
 * Returns an array to be freed, or NULL without memory. */
void **store_list_inodes(const struct store *store, size_t *count);

/* Takes keys as the target of a migration, or NULL for none. */
void store_set_target(struct store *store, const struct keyset *target);

/* No other thread may be at work on the store. */
void store_add_previous(struct store *store, const struct keyset *keys);

/* Makes everything so far durable. Where fs.sync_each is set, that holds only for what has had a
 * sync of its own too. */
int store_sync(const struct store *store);

/* Syncs the filesystems that are mounted inside the folder and have been entered. No other thread
 * may be using the store. */
int store_sync_nested(const struct store *store);

int store_statfs(const struct store *store, struct statvfs *st);

/* Gives a blank root its id file, durably. */
int store_create_root(struct store *store);

/* After the volume's keys have changed. Nobody else may be at work on the store. */
void store_take_keys(struct store *store, const struct volume *volume);

#endif
