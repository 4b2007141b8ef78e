#include "store/entry.h"

#include "store/alias.h"
#include "store/cross_keys.h"
#include "store/dir.h"
#include "store/gate.h"
#include "store/moves.h"
#include "store/names.h"
#include "store/replica.h"
#include "store/saved_times.h"
#include "store/stored_entry.h"
#include "store/successors.h"
#include "store/vacated.h"

#include <stdio.h>

static int make(struct backing_fd *dir, const char *name, const struct recipe *recipe,
                struct inode **inode, struct stat *st)
{
        /* Content is under the keys of its names, also if a migration has left it behind. */
        const struct keyring *ring = &dir->inode->store->ring;
        const struct inode *original = recipe->original;
        bool has_content = original && (S_ISREG(original->type) || S_ISLNK(original->type));
        struct stored_name stored = { .keys = has_content ? original->keys : keyring_newest(ring) };
        if (!keyring_has(ring, stored.keys)) /* a file without a name has outlasted a migration */
                return -EXDEV;
        int err = name ? names_encode(dir, stored.keys, name, true, &stored) : 0;
        if (!err && name && (original || !S_ISREG(recipe->mode)))
                err = vacated_settle(dir->inode, name, stored.keys);
        if (err || (err = stored_make(dir, &stored, recipe, inode, st)) || !ring->target)
                return err;
        if (original)
                moves_arrive(*inode, stored.keys);
        else if (S_ISDIR(st->st_mode))
                moves_enter(*inode);
        if (name)
                moves_count_arrival(dir->inode, stored.keys);
        return 0;
}

int entry_make(struct inode *dir, const char *name, const struct recipe *recipe,
               struct inode **inode, struct stat *st)
{
        *inode = NULL;
        if (recipe->original)
                gate_await(recipe->original);
        saved_times_withdraw(dir);
        return dir->store->writable ? WITH_BACKING(dir, make(backing, name, recipe, inode, st))
                                    : -EROFS;
}

static bool has_other_forms(struct backing_fd *dir)
{
        return dir->inode->store->ring.count > 1 || alias_has_table(dir->inode, NULL);
}

/* Gives a name's backing name and its entry's mode. If names have one form there, the backing name
 * follows without a stat, and the mode is given as 0. */
static int resolve(struct backing_fd *dir, const char *name, struct stored_name *stored,
                   mode_t *mode)
{
        const struct keyring *ring = &dir->inode->store->ring;
        struct found found = { 0 };
        int err = has_other_forms(dir) ? names_find(dir, name, stored, &found)
                                       : names_encode(dir, ring->present, name, false, stored);
        *mode = found.st.st_mode;
        return err;
}

/* A name that is about to leave its inode, during a migration. */
struct departure {
        struct inode *dir;
        const char *name;
        bool is_final; /* the inode gets no other name for it */
};

/* Returns 1 if it has waited, so that anything may have changed. */
static int prepare_departure(const struct departure *departure)
{
        struct inode *inode;
        struct stat st;
        if (!departure->dir->store->ring.target ||
            dir_lookup(departure->dir, departure->name, &inode, &st) < 0)
                return 0;
        int result = gate_await(inode);
        if (!result && (S_ISREG(inode->type) || S_ISLNK(inode->type)) &&
            inode->keys == inode->store->ring.present) {
                result = departure->is_final ? replica_give_up(inode) : 0;
                if (!result)
                        result = WITH_BACKING(departure->dir,
                                              cross_keys_drop_shadow(backing, departure->name));
        }
        if (!result)
                moves_depart(inode->store);
        inode_unref(inode);
        return result;
}

static int prepare_departures(const struct departure *departures, size_t count)
{
        int result = departures->dir->store->writable ? 0 : -EROFS;
        for (size_t i = 0; result >= 0 && i < count;)
                i = (result = prepare_departure(&departures[i])) ? 0 : i + 1;
        for (size_t i = 0; i < count; i++)
                saved_times_withdraw(departures[i].dir);
        return result;
}

static int remove_by_name(struct backing_fd *dir, const char *name, bool is_directory)
{
        struct stored_name stored;
        mode_t mode;
        int err = resolve(dir, name, &stored, &mode);
        if (!err && !(err = successors_keep(dir, &stored, "")) &&
            !(err = stored_remove(dir, stored.entry, is_directory))) {
                alias_forget(dir->inode, name);
                vacated_add(dir->inode, name, stored.keys);
        }
        return err;
}

int entry_remove(struct inode *dir, const char *name, bool is_directory)
{
        int err = prepare_departures(&(struct departure){ dir, name, true }, 1);
        return err ? err : WITH_BACKING(dir, remove_by_name(backing, name, is_directory));
}

/* For an entry without content that has taken its victim's backing name. A program that keeps
 * replacing the entry would otherwise hand the old name on faster than a migration converts it. */
static void convert_name(const struct named_entry *entry, const struct stored_name *new)
{
        struct inode *dir = entry->dir->inode;
        if (inode_sync(dir) == 0 &&
            stored_rename(entry->dir, &entry->stored, entry->dir, new, RENAME_NOREPLACE) == 0) {
                alias_forget(dir, new->name);
                vacated_add(dir, new->name, entry->stored.keys);
        }
}

static int rename_by_name(struct backing_fd *from, const char *name, struct backing_fd *to,
                          const char *new_name, unsigned flags)
{
        const struct keyring *ring = &from->inode->store->ring;
        struct named_entry source = { .dir = from }, victim = { .dir = to };
        struct stored_name new;
        int err = resolve(from, name, &source.stored, &source.mode);
        if (err || (err = successors_keep(from, &source.stored, new_name)))
                return err;

        bool keeps_keys = S_ISREG(source.mode) || S_ISLNK(source.mode) || flags & RENAME_EXCHANGE;
        err = names_encode(to, keeps_keys ? source.stored.keys : keyring_newest(ring), new_name,
                           true, &new);
        if (err || (err = vacated_settle(to->inode, new_name, new.keys)))
                return err;

        /* An alias is replaced under its own backing name. So is any entry by one without content,
         * if a migration is there to convert that name. */
        err = has_other_forms(to) ? resolve(to, new_name, &victim.stored, &victim.mode) : -ENOENT;
        bool crosses_keys = !err && victim.stored.keys != new.keys;
        if (crosses_keys && (err = successors_keep_left_behind(to, &victim.stored, "")))
                return err;
        if (crosses_keys && (keeps_keys || !ring->target))
                err = flags & RENAME_EXCHANGE ? cross_keys_exchange(&source, &victim)
                                              : cross_keys_replace(&source, &victim, &new, flags);
        else if (!err || err == -ENOENT)
                err = stored_rename(from, &source.stored, to, err ? &new : &victim.stored, flags);

        /* A failure part of the way may have moved either out of a walk's sight. */
        if (err && crosses_keys) {
                moves_note_name(from, name);
                moves_note_name(to, new_name);
        }
        if (err)
                return err;

        if (crosses_keys && !keeps_keys && ring->target)
                convert_name(&victim, &new);
        if (flags & RENAME_EXCHANGE) {
                moves_note_name(from, name);
        } else {
                alias_forget(from->inode, name);
                vacated_add(from->inode, name, source.stored.keys);
        }
        moves_note_name(to, new_name);
        return 0;
}

int entry_rename(struct inode *from, const char *name, struct inode *to, const char *new_name,
                 unsigned flags)
{
        struct backing_fd *source;
        const struct departure departures[] = {
                { from, name, false },
                { to, new_name, !(flags & (RENAME_EXCHANGE | RENAME_NOREPLACE)) }
        };
        int err = prepare_departures(departures, 2);
        if (err || (err = backing_get(from, ACCESS_PATH, &source)))
                return err;
        err = WITH_BACKING(to, rename_by_name(source, name, backing, new_name, flags));
        backing_put(source);
        return err;
}

static int rekey_name(struct backing_fd *dir, struct inode *file, const char *name)
{
        const struct store *store = file->store;
        struct stored_name old, new;
        struct found found;
        int err = names_find(dir, name, &old, &found);
        if (err)
                return err;

        /* Another file may have the name by now, and its content would not fit the new keys. */
        table_lock(store);
        const struct link *link = link_find(dir->inode, old.entry);
        bool is_emptied = link && link->inode == file && table_confirm(file, &found);
        table_unlock(store);
        if (!is_emptied || (err = names_encode(dir, store->ring.present, name, false, &new)) ||
            (err = stored_rename(dir, &old, dir, &new, RENAME_NOREPLACE)))
                return err;

        table_lock(store);
        file->keys = new.keys;
        if (file->backing)
                file->backing->file.keys = new.keys;
        table_unlock(store);
        return backing_sync_dir(dir);
}

int entry_rekey_empty(struct inode *file)
{
        const struct store *store = file->store;
        char name[NAME_MAX + 1];
        bool is_due = keyring_is_previous(&store->ring, file->keys) && !store->ring.target &&
                      store->others == NO_OTHER_WRITER;
        struct inode *dir = is_due ? inode_parent(file, name) : NULL;
        int err = dir && file->link_count == 1 ? WITH_BACKING(dir, rekey_name(backing, file, name))
                                               : 0;
        inode_unref(dir);
        return err;
}
