/* Copying one entry that is not a directory into its directory's mirror. Each copy is a draft,
 * under a name that marks it as partial, until it is whole and durable. Drafts share a sync. */
#ifndef TREE_COPY_DRAFT_H
#define TREE_COPY_DRAFT_H

#include "tree/copy/transfer.h"

#define DRAFT_PREFIX ".partial-"

/* replace says that an entry of that name exists, and is to go. Returns a reference to the copy, or
 * NULL after reporting why there is none. */
struct inode *draft_copy(struct walk_entry *entry, bool replace);

/* Returns the error that opening the entry for a copy would give. Reports nothing. */
int draft_check_original(struct walk_entry *entry);

/* Makes the entry a further name of a copy. Reports nothing. */
int draft_link(const struct walk_entry *entry, struct inode *copy, bool replace);

/* Syncs the drafts that wait, and gives them their names. The others do this when enough wait. */
void drafts_commit(struct transfer *transfer);

#endif
