/* The small files beside the entries: a directory's id file, and the side files of long names. */
#ifndef STORE_SIDE_H
#define STORE_SIDE_H

#include "store/name.h"
#include "store/store.h"

/* Reads the id file of dir under these keys. -ENOENT if there is none, -EBADMSG if it is damaged,
 * foreign or not a plain file. */
int side_read_id(const struct store *store, int dir, const struct keyset *keys, struct dir_id *id);

/* Replaces the id file. It is not synced unless durable: losing it loses nothing. */
int side_write_id(const struct store *store, int dir, const struct keyset *keys,
                  const struct dir_id *id, bool durable);

/* The same for a new directory, whose first id stands if another mount was faster. */
int side_create_id(const struct store *store, int dir, const struct keyset *keys,
                   const struct dir_id *id);

/* Reads the stored name of a HASH.long entry. -ENOENT if the side file is missing, -EBADMSG if it
 * does not match the hash. Only the hash at the start of entry counts. */
int side_read_name(const struct store *store, int dir, const char *entry,
                   char text[STORED_NAME_MAX + 1]);

/* Writes a long name's side file, or checks the one that exists. Does nothing for a short name.
 * Unless durable, the caller syncs the filesystem before the entry appears. */
int side_write_name(const struct store *store, int dir, const struct stored_name *name,
                    bool durable);

/* Removes the side file of an entry, if the entry is long. The caller has removed the entry, and
 * that is durable. */
void side_remove_name(int dir, const char *entry);

/* Removes a side file or an id file, or an empty directory in its place. None is as good. */
int side_unlink(int dir, const char *file);

#endif
