/* The modification times and the modes of directories that an online migration is about to disturb,
 * which are in its journal first. A program's change withdraws such a record, so putting one back
 * after a crash never undoes that change. Private to the store. */
#ifndef STORE_SAVED_TIMES_H
#define STORE_SAVED_TIMES_H

#include "store/inode_table.h"
#include "store/journal.h"

/* Both need the gate closed. The caller saves the journal. If that is full, nothing is recorded. */
bool saved_times_has(const struct journal *journal, const struct inode *inode);
void saved_times_add(struct journal *journal, struct inode *inode, struct tag tag,
                     const struct stat *st);

/* Before a program changes a directory's entries or mode, a file's content, or the times of either.
 */
void saved_times_withdraw(struct inode *inode);

/* Saves the journal with only the records of the split file and of the inodes in a table. */
int saved_times_drop(struct journal *journal, struct hash_table *unsynced);

/* Forgets all records, and writes nothing. No request may be running. */
void saved_times_forget(struct journal *journal);

/* What an earlier run has saved under a tag, or NULL. */
const struct saved_attrs *saved_times_recovered(const struct journal *journal, struct tag tag);

#endif
