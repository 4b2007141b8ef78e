#include "store/cross_keys.h"

#include "store/alias.h"
#include "store/names.h"

#include <stdio.h>
#include <string.h>

static int set_aside(const struct named_entry *entry, const char *suffix, struct stored_name *aside)
{
        *aside = (struct stored_name){ .keys = entry->stored.keys, .name = entry->stored.name };
        if (snprintf(aside->entry, sizeof(aside->entry), "%s%s", entry->stored.entry, suffix) >
            NAME_MAX)
                return -ENAMETOOLONG;
        return stored_rename(entry->dir, &entry->stored, entry->dir, aside,
                             RENAME_NOREPLACE | RENAME_KEEP_LONGNAME);
}

static void put_back(const struct named_entry *entry, const struct stored_name *aside)
{
        stored_rename(entry->dir, aside, entry->dir, &entry->stored, RENAME_NOREPLACE);
}

static void drop_longname(struct backing_fd *dir, const struct stored_name *stored)
{
        if (stored->side[0] && !alias_needs_longname(dir->inode, stored->entry) &&
            backing_sync_dir(dir) == 0)
                stored_drop_longname(dir, stored->entry);
}

/* Next to the victim, the source would count as a shadow, which is discarded after a crash. So the
 * victim is first renamed to ENTRY.replaced, which shows under its own name until the source
 * arrives. */
static int replace_old(const struct named_entry *source, const struct named_entry *victim,
                       const struct stored_name *new, unsigned flags)
{
        struct stored_name aside;
        int err = set_aside(victim, REPLACED_SUFFIX, &aside);
        if (err)
                return err;
        if ((err = backing_sync_dir(victim->dir)) ||
            (err = stored_rename(source->dir, &source->stored, victim->dir, new, flags))) {
                put_back(victim, &aside);
                return err;
        }

        /* The rename has happened. If the victim stays, the migration removes it. */
        if (backing_sync_dir(victim->dir) == 0 &&
            stored_remove(victim->dir, aside.entry, false) == 0)
                drop_longname(victim->dir, &victim->stored);
        return 0;
}

/* A directory goes before the rename, since only removing it shows that it is empty. Anything else
 * goes after, so a crash leaves both. */
int cross_keys_replace(const struct named_entry *source, const struct named_entry *victim,
                       const struct stored_name *new, unsigned flags)
{
        const struct keyring *ring = &source->dir->inode->store->ring;
        bool is_directory = S_ISDIR(victim->mode);
        if (flags & RENAME_NOREPLACE)
                return -EEXIST;

        /* An alias hides nothing, and would lose its own name if it were set aside. */
        struct stored_name alias;
        bool is_alias = alias_find(victim->dir->inode, new->name, &alias) &&
                        strcmp(alias.entry, victim->stored.entry) == 0;
        if (!is_directory && !is_alias && new->keys == ring->target &&
            victim->stored.keys == ring->present)
                return replace_old(source, victim, new, flags);

        int err = is_directory ? stored_remove(victim->dir, victim->stored.entry, true) : 0;
        if (!err)
                err = stored_rename(source->dir, &source->stored, victim->dir, new, flags);
        if (!err && !is_directory && !(err = backing_sync_dir(victim->dir)))
                err = stored_remove(victim->dir, victim->stored.entry, false);
        return err;
}

int cross_keys_exchange(const struct named_entry *one, const struct named_entry *other)
{
        struct stored_name aside, forth, back;
        int err = names_encode(other->dir, one->stored.keys, other->stored.name, true, &forth);
        if (err ||
            (err = names_encode(one->dir, other->stored.keys, one->stored.name, true, &back)) ||
            (err = set_aside(one, EXCHANGED_SUFFIX, &aside)))
                return err;

        if (!(err = backing_sync_dir(one->dir)) &&
            !(err = stored_rename(other->dir, &other->stored, one->dir, &back, RENAME_NOREPLACE))) {
                if (!(err = backing_sync_dir(one->dir)) && !(err = backing_sync_dir(other->dir)))
                        err = stored_rename(one->dir, &aside, other->dir, &forth, RENAME_NOREPLACE);
                if (err && stored_rename(one->dir, &back, other->dir, &other->stored,
                                         RENAME_NOREPLACE) < 0)
                        return err;
        }
        if (err)
                put_back(one, &aside);
        else
                drop_longname(one->dir, &one->stored);
        return err;
}

int cross_keys_drop_shadow(struct backing_fd *dir, const char *name)
{
        struct stored_name shadow;
        int err = names_encode(dir, dir->inode->store->ring.target, name, false, &shadow);
        if (!err && !(err = stored_remove(dir, shadow.entry, false)))
                err = backing_sync_dir(dir);
        return err == -ENOENT || err == -ENAMETOOLONG ? 0 : err;
}

int cross_keys_repair(struct backing_fd *dir, const struct raw_dirent *item)
{
        struct stored_name aside = { .keys = item->keys }, own, other;
        struct found found;
        stpcpy(aside.entry, item->entry);
        alias_forget(dir->inode, item->name);
        int err = names_encode(dir, item->keys, item->name, false, &own);
        if (err)
                return err;

        bool is_taken = names_find(dir, item->name, &other, &found) == 0 &&
                        strcmp(other.entry, item->entry) != 0;
        if (!is_taken)
                err = stored_rename(dir, &aside, dir, &own, RENAME_NOREPLACE);
        else if (!(err = backing_sync_dir(dir))) /* syncfs does not reach a server's disk */
                err = stored_remove(dir, item->entry, false);
        alias_forget(dir->inode, item->name);
        return err == -ENOENT ? 0 : err;
}
