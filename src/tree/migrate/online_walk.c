/* A walk through a tree that programs are changing. */
#include "tree/migrate/online_state.h"

#include "store/dir.h"
#include "store/gate.h"
#include "store/online_leftovers.h"

#include <stdlib.h>

/* A directory that is being made or removed lacks its id file for a moment. */
static int list_again(struct walk_dir *dir)
{
        struct store *store = inode_store(dir->inode);
        struct listing *listing;
        gate_close(store);
        int err = dir_list(dir->inode, &listing);
        gate_open(store);
        if (!err) {
                free(dir->listing);
                dir->listing = listing;
        }
        return err;
}

static bool enter(struct walk_dir *dir)
{
        struct online *o = online_of(dir);
        struct stat st;
        int err = dir->listing->incomplete || dir->listing->id_file != ID_FILE_SOUND
                          ? list_again(dir)
                          : 0;
        migrator_walk_fail(DIR_ITSELF(dir), "read the directory", err);
        if (err ||
            (dir->listing->count == 0 && (inode_stat(dir->inode, &st) < 0 || st.st_nlink == 0)))
                return false;
        return !o->ops->enter || o->ops->enter(dir);
}

static bool visit(struct walk_entry *entry)
{
        struct online *o = online_of(entry->dir);
        online_rest(o);
        if (!online_is_set_aside(entry->item))
                return o->ops->visit(entry) && moves_enter(entry->inode);

        staging_pause_for(&o->staging, entry->dir->inode);
        int err = online_repair_set_aside(&o->staging, entry->dir->inode, entry->item);
        staging_resume(&o->staging);
        migrator_walk_fail(entry, "finish a rename", err);
        o->m.still_due++;
        return false;
}

static void walk_from(struct online *o, struct inode *dir)
{
        static const struct walk_ops ops = { enter, visit, .fail = migrator_walk_fail };
        char *top = inode_path(dir, NULL, PATH_PLAIN, "/", NULL);
        o->m.walk = (struct walk){ &ops, o->m.rekey.reporter, .top = top ? top : "?" };
        walk_run(&o->m.walk, &(struct location){ .dir = dir });
        free(top);
}

/* A rename notes its inode only after it has happened. Closing the gate waits for any under way. */
static struct inode *next_moved(struct store *store)
{
        struct inode *inode = moves_take(store);
        if (inode)
                return inode;
        gate_close(store);
        inode = moves_take(store);
        gate_open(store);
        return inode;
}

int online_walk(struct online *o, const struct walk_ops *ops)
{
        struct migrator *m = &o->m;
        struct store *store = m->rekey.store;
        o->ops = ops;
        moves_reset(store, &o->moves);
        moves_enter(store->root);
        walk_from(o, store->root);

        for (struct inode *moved;
             !m->error && !m->rekey.reporter->stop && (moved = next_moved(store));
             inode_unref(moved)) {
                if (o->on_moved)
                        o->on_moved(o, moved);
                if (S_ISDIR(inode_type(moved)) && moves_enter(moved))
                        walk_from(o, moved);
        }
        if (moves_are_lossy(store))
                migrator_fail(m, NULL, NULL, "keep track of renames", -ENOMEM);
        return m->error ? m->error : m->rekey.reporter->stop ? ERR_STOPPED : 0;
}

int online_walk_with(struct online *o, const struct walk_ops *ops,
                     void (*on_moved)(struct online *, struct inode *))
{
        o->on_moved = on_moved;
        return online_walk(o, ops);
}
