#include "store/saved_attrs.h"

#include "store/inode.h"
#include "util/mode_override.h"

#include <sodium.h>
#include <string.h>
#include <sys/param.h>

/* More than this many restored records are dropped, to leave a resumed run room for its own. */
#define MAX_RESTORED 128

static struct tag tag_below(const uint8_t parent[sizeof(struct tag)], const char *name)
{
        struct tag tag;
        crypto_generichash(tag.bytes, sizeof(tag), (const uint8_t *)name, strlen(name), parent,
                           sizeof(tag));
        return tag;
}

struct tag path_tag(struct inode *dir, const char *name)
{
        struct tag tag;
        table_lock(dir->store);
        while (!dir->has_path_tag) {
                struct inode *top = dir;
                while (!LIST_EMPTY(&top->links) && !LIST_FIRST(&top->links)->parent->has_path_tag)
                        top = LIST_FIRST(&top->links)->parent;

                /* Every tag derives from the root's, which is keyed, so none betrays a name. */
                const struct link *link = LIST_FIRST(&top->links);
                tag = link ? tag_below(link->parent->path_tag, link_name(link))
                           : journal_tag_of_nonce(dir->store->journal,
                                                  (const uint8_t[NONCE_SIZE]){ 0 });
                memcpy(top->path_tag, &tag, sizeof(tag));
                top->has_path_tag = true;
        }
        memcpy(&tag, dir->path_tag, sizeof(tag));
        table_unlock(dir->store);
        return name ? tag_below(tag.bytes, name) : tag;
}

struct saved_attrs *saved_attrs_find(struct journal *journal, const struct tag *path)
{
        for (struct saved_attrs *attrs = journal->attrs;
             attrs < journal->attrs + journal->attrs_count; attrs++)
                if (attrs->state != ATTRS_FREE && tags_equal(&attrs->path, path))
                        return attrs;
        return NULL;
}

int saved_attrs_sync(const struct store *store)
{
        /* A mode that was not put back must stay in the journal, for the next run. */
        struct journal *journal = store->journal;
        if (journal->sync_error)
                return journal->sync_error;
        int err = mode_override_failures() == journal->override_failures
                          ? sys_sync_filesystem(store->fd)
                          : -EIO;
        if (err)
                return err;

        size_t count = 0;
        for (size_t i = 0; i < journal->attrs_count; i++) {
                if (journal->attrs[i].state == ATTRS_RESTORED)
                        journal->attrs[i].state = ATTRS_FREE;
                if (journal->attrs[i].state != ATTRS_FREE)
                        count = i + 1;
        }
        journal->attrs_count = count;
        journal->overrides_at_sync = mode_override_count();
        return 0;
}

static int add(const struct store *store, const struct tag *path, const struct stat *st,
               struct saved_attrs **added)
{
        struct journal *journal = store->journal;
        size_t restored = 0, slot = 0;
        for (size_t i = 0; i < journal->attrs_count; i++)
                restored += journal->attrs[i].state == ATTRS_RESTORED;
        int err = restored > MAX_RESTORED ? saved_attrs_sync(store) : 0;

        /* The kernel tells only one sync of lost data, which may be that of any shadow. */
        if (err)
                journal->sync_error = err;

        while (slot < MAX_SAVED_ATTRS && journal->attrs[slot].state != ATTRS_FREE)
                slot++;
        if (err || slot == MAX_SAVED_ATTRS)
                return err ? err : -EOVERFLOW;
        *added = &journal->attrs[slot];
        **added = (struct saved_attrs){ ATTRS_RESTORED, *path, st->st_ino, st->st_mode & ALLPERMS,
                                        .times = { st->st_atim, st->st_mtim } };
        journal->attrs_count = MAX(journal->attrs_count, slot + 1);
        journal->has_unsaved_attrs = true;
        return 0;
}

int saved_attrs_hold(const struct store *store, const struct tag *path, const struct stat *st)
{
        struct saved_attrs *attrs = saved_attrs_find(store->journal, path);
        int err = attrs ? 0 : add(store, path, st, &attrs);
        if (!err)
                attrs->state = ATTRS_HELD;
        return err;
}

int saved_attrs_ensure(const struct backing_fd *backing)
{
        const struct store *store = backing->inode->store;
        char name[NAME_MAX + 1] = "";
        struct inode *parent = inode_parent(backing->inode, name);
        inode_unref(parent); /* the child still holds a reference */

        /* The root's mode is kept in a file of its own, and the part file gets its mode anew. */
        if (!name[0])
                return 0;

        struct stat st;
        struct tag path = path_tag(parent, name);
        struct saved_attrs *attrs = saved_attrs_find(store->journal, &path);
        int err = attrs ? 0 : sys_stat(backing->fd, "", &st);
        if (!err && !attrs)
                err = add(store, &path, &st, &attrs);
        return !err && store->journal->has_unsaved_attrs ? journal_save(store->journal) : err;
}
