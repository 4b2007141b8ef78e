#include "store/successors.h"

#include "format/conflict.h"
#include "store/alias.h"
#include "store/moves.h"
#include "store/names.h"
#include "store/stored_entry.h"

#include <stdio.h>
#include <string.h>

#define LABELS_TRIED 16

/* Gives an entry the backing name of a label, under the keys that it has. */
static int move_to_label(struct backing_fd *dir, const struct stored_name *entry, const char *label)
{
        struct stored_name own;
        moves_depart(dir->inode->store);
        int err = names_encode(dir, entry->keys, label, true, &own);
        if (err || (err = stored_rename(dir, entry, dir, &own, RENAME_NOREPLACE)))
                return err;
        alias_forget(dir->inode, label);
        moves_note_name(dir, label);
        return inode_sync(dir->inode);
}

/* Makes each name "BARE (conflict copy NUMBER)" permanent, except for the one that is leaving. */
static int keep_labels(struct backing_fd *dir, const char *bare, const char *leaving)
{
        int err = 0;
        for (unsigned number = 1;
             !err && number <= LABELS_TRIED && alias_has_table(dir->inode, NULL); number++) {
                char label[NAME_MAX + 1];
                struct stored_name alias;
                conflict_label(label, bare, CONFLICT_LABEL, number);
                if (strcmp(label, leaving) != 0 && alias_find(dir->inode, label, &alias))
                        err = move_to_label(dir, &alias, label);
                err = err == -ENOENT || err == -EEXIST ? 0 : err;
        }
        return err;
}

static int bring_out(struct backing_fd *dir, const struct stored_name *hidden, const char *reserved)
{
        for (unsigned number = 1;; number++) {
                char label[NAME_MAX + 1];
                struct stored_name other;
                struct found found;
                conflict_label(label, hidden->name, LEFT_BEHIND_LABEL, number);
                int err = strcmp(label, reserved) == 0 ? 0 : names_find(dir, label, &other, &found);
                if (err)
                        return err == -ENOENT ? move_to_label(dir, hidden, label) : err;
        }
}

int successors_keep_left_behind(struct backing_fd *dir, const struct stored_name *shown,
                                const char *reserved)
{
        const struct store *store = dir->inode->store;
        int err = 0;
        for (size_t i = 0; !err && store->mounted && i < store->ring.count; i++) {
                const struct keyset *keys = store->ring.keys[i];
                struct stored_name hidden;
                struct stat st;
                if (keys == shown->keys || !keyring_is_previous(&store->ring, keys))
                        continue;
                if (!(err = names_encode(dir, keys, shown->name, false, &hidden)))
                        err = WITH_OVERRIDE(dir, sys_stat(dir->fd, hidden.entry, &st));
                if (!err)
                        err = bring_out(dir, &hidden, reserved);
                else if (err == -ENOENT || err == -ENAMETOOLONG)
                        err = 0;
        }
        return err;
}

int successors_keep(struct backing_fd *dir, const struct stored_name *leaving, const char *reserved)
{
        char bare[NAME_MAX + 1];
        if (dir->inode->store->mounted)
                names_rescan(dir);
        int err = keep_labels(dir, leaving->name, leaving->name);
        if (!err && conflict_unlabel(bare, leaving->name))
                err = keep_labels(dir, bare, leaving->name);
        return err ? err : successors_keep_left_behind(dir, leaving, reserved);
}
