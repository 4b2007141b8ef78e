#include "store/inode_table.h"

#include "util/libc.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

void table_lock(const struct store *store)
{
        pthread_mutex_lock(&store->table->lock);
}

/* Closing a deleted file frees its blocks, which can take long, so it is done without the lock. */
void table_unlock(const struct store *store)
{
        struct backing_list closing = TAILQ_HEAD_INITIALIZER(closing);
        TAILQ_CONCAT(&closing, &store->table->fds.closing, list);
        pthread_mutex_unlock(&store->table->lock);
        backing_list_close(&closing);
}

pthread_rwlock_t *names_lock(const struct inode *dir)
{
        return &dir->store->table->names[dir->generation % NAME_LOCKS];
}

static uint64_t hash_of(const struct inode_table *table, uint64_t scope, const void *data,
                        size_t length)
{
        uint64_t hash;
        crypto_shorthash((uint8_t *)&hash, data, length, table->hash_key);
        return hash + scope * UINT64_C(0x9e3779b97f4a7c15);
}

static uint64_t link_key(const struct inode *parent, const char *entry)
{
        return hash_of(parent->store->table, (uintptr_t)parent, entry, strlen(entry));
}

struct link *link_new(struct inode *parent, const char *entry, const char *name)
{
        name = name ? name : "";
        struct link *link = malloc(sizeof(*link) + strlen(entry) + strlen(name) + 2);
        if (link) {
                *link = (struct link){ .node.key = link_key(parent, entry), .parent = parent };
                stpcpy(stpcpy(link->entry, entry) + 1, name);
        }
        return link;
}

const char *link_name(const struct link *link)
{
        return link->entry + strlen(link->entry) + 1;
}

/* The hash is keyed, so nobody can make two names collide. */
struct link *link_find(const struct inode *parent, const char *entry)
{
        return (struct link *)hash_find(&parent->store->table->links, link_key(parent, entry));
}

void table_end_orphanhood(struct inode *inode)
{
        if (inode->is_orphan)
                fd_cache_unuse(&inode->store->table->fds, inode->backing, inode->opens > 0);
        inode->is_orphan = false;
}

uint64_t table_name_key(const struct inode *parent, const char *entry)
{
        return hash_of(parent->store->table, parent->node.key, entry, strlen(entry));
}

/* Takes the number that was drawn for a name, if there is one. */
static uintptr_t take_drawn(const struct inode *parent, const char *entry)
{
        struct hash_table *drawn = &parent->store->table->drawn_numbers;
        uintptr_t number = drawn->count ? map_get(drawn, table_name_key(parent, entry)) : 0;
        if (number)
                map_put(drawn, table_name_key(parent, entry), 0);
        return number;
}

/* A migration meets every file, and must not leave a number behind for each. A directory keeps its
 * number, by which the walk knows it. */
static void forget_link(struct link *link)
{
        const struct inode *inode = link->inode;
        hash_remove(&inode->store->table->links, &link->node);
        if (table_draws_numbers(inode->store) && !S_ISDIR(inode->type) &&
            !table_has_shown_number(inode))
                take_drawn(link->parent, link->entry);
}

/* A loop and not a recursion, since freeing an inode can free any depth of ancestors. */
void table_unref(struct inode *inode, uint64_t count)
{
        struct inode_table *table = inode->store->table;
        struct hash_node *unused = NULL; /* links, whose parents are yet to be let go */
        for (;; count = 1) {
                inode->references -= count;
                if (inode->references == (uint64_t)inode->weak_references + inode->is_noted)
                        table_end_orphanhood(inode);
                if (inode->references == 0) {
                        for (struct link *link = LIST_FIRST(&inode->links); link;
                             link = LIST_NEXT(link, siblings)) {
                                forget_link(link);
                                link->node.next = unused;
                                unused = &link->node;
                        }
                        fd_cache_retire(&table->fds, inode->backing);
                        hash_remove(&table->numbers, &inode->node);
                        free(inode->aliases);
                        free(inode);
                }
                if (!unused)
                        return;
                struct link *link = (struct link *)unused;
                unused = unused->next;
                inode = link->parent;
                free(link);
        }
}

static void remove_link(struct link *link)
{
        link->parent->store->table->name_changes++;
        hash_remove(&link->parent->store->table->links, &link->node);
        LIST_REMOVE(link, siblings);
        table_unref(link->parent, 1);
        free(link);
}

/* The first name stays the first, so that an inode's path does not change as others are found. */
static void add_link(struct inode *inode, struct link *link)
{
        struct link *first = LIST_FIRST(&inode->links);
        link->inode = inode;
        link->parent->references++;
        hash_insert(&inode->store->table->links, &link->node);
        if (first)
                LIST_INSERT_AFTER(first, link, siblings);
        else
                LIST_INSERT_HEAD(&inode->links, link, siblings);
        if (first && S_ISDIR(inode->type))
                remove_link(first);
        inode->lost_outside = inode->is_linkable = false;
        table_end_orphanhood(inode);
}

/* An inode without a name can be reached only through a descriptor that it has already. */
static void lose_link(struct link *link)
{
        struct inode *inode = link->inode;
        remove_link(link);
        if (LIST_EMPTY(&inode->links) && inode->backing && !inode->is_orphan) {
                inode->is_orphan = true;
                fd_cache_use(&inode->store->table->fds, inode->backing);
        }
}

void table_drop_link(struct link *link)
{
        struct inode *inode = link->inode;
        struct backing_fd *backing = inode->backing;
        if (inode->writers > 0 && backing && !backing->lost_name &&
            (backing->lost_name = link_new(link->parent, link->entry, link_name(link))))
                link->parent->references++;
        lose_link(link);
        if (!LIST_EMPTY(&inode->links))
                return;

        /* The inode can be found again by its number, but only while an open file's descriptor
         * keeps that number from being reused. */
        inode->lost_outside = true;
        if (!inode->opens || !backing || inode->store->fs.remote ||
            !inode->store->fs.lasting_numbers)
                inode->link_count = 0;
}

void table_disown(struct inode *inode)
{
        for (struct link *link = LIST_FIRST(&inode->links), *next; link; link = next) {
                next = LIST_NEXT(link, siblings);
                table_drop_link(link);
        }
        inode->link_count = 0;
}

void table_unlink(struct inode *parent, const char *entry)
{
        struct link *link = link_find(parent, entry);
        parent->store->table->name_changes++;
        take_drawn(parent, entry);
        if (!link)
                return;

        /* Where numbers are drawn, link counts may all be 1, and prove nothing. */
        struct inode *inode = link->inode;
        if (!table_draws_numbers(inode->store) && inode->link_count > 0)
                inode->link_count = S_ISDIR(inode->type) ? 0 : inode->link_count - 1;
        lose_link(link);
}

/* Puts a new name in the place of an old one, which may be NULL if its inode is not in use. */
static void move_name(struct link *old, uintptr_t drawn, struct link *new)
{
        if (drawn)
                map_put(&new->parent->store->table->drawn_numbers,
                        table_name_key(new->parent, new->entry), drawn);
        if (!old) {
                free(new);
                return;
        }
        bool is_dir = S_ISDIR(old->inode->type);
        add_link(old->inode, new);
        if (!is_dir)
                remove_link(old);
}

void table_rename(struct inode *parent, const char *entry, struct link *forth, struct link *back)
{
        struct link *from = link_find(parent, entry), *to = link_find(forth->parent, forth->entry);

        parent->store->table->name_changes++;

        /* Renaming one hard link onto another changes nothing. */
        if (from && to && from->inode == to->inode) {
                free(forth);
                free(back);
                return;
        }
        uintptr_t drawn = take_drawn(parent, entry);
        if (back)
                move_name(to, take_drawn(forth->parent, forth->entry), back);
        else
                table_unlink(forth->parent, forth->entry);
        move_name(from, drawn, forth);
}

void table_rebind(struct inode *inode, struct link *link, const struct keyset *keys,
                  const struct found *found)
{
        struct link *rival = link_find(link->parent, link->entry);
        link->parent->references++;
        if (rival)
                table_drop_link(rival);
        table_disown(inode);
        add_link(inode, link);
        table_unref(link->parent, 1);
        inode->keys = keys;
        inode->device = found->st.st_dev;
        inode->ino = found->st.st_ino;
        inode->birth = found->birth;
        inode->link_count = 1;
        table_see(inode, &found->st);
}

void table_supplant(struct inode *inode, struct inode *heir, const struct stat *st)
{
        struct inode_table *table = inode->store->table;
        if (!table_draws_numbers(inode->store))
                table_pass_number_on(inode, heir);
        for (struct link *link = LIST_FIRST(&inode->links), *next; link; link = next) {
                next = LIST_NEXT(link, siblings);
                take_drawn(link->parent, link->entry);
                remove_link(link);
        }
        for (struct link *link = LIST_FIRST(&heir->links), *next; link; link = next) {
                next = LIST_NEXT(link, siblings);
                LIST_REMOVE(link, siblings);
                LIST_INSERT_HEAD(&inode->links, link, siblings);
                link->inode = inode;
                if (table_draws_numbers(inode->store))
                        map_put(&table->drawn_numbers, table_name_key(link->parent, link->entry),
                                (uintptr_t)inode->node.key);
        }
        if (!LIST_EMPTY(&inode->links))
                table_end_orphanhood(inode);

        inode->keys = heir->keys;
        inode->device = heir->device;
        inode->ino = heir->ino;
        inode->birth = heir->birth;
        inode->link_count = (uint32_t)st->st_nlink;
        inode->seen.size = st->st_size;
        table_stamp(inode, st);
        heir->link_count = 0;
}

/* Finds or draws the number of an entry, and keeps it for the next time. */
static uint64_t draw_number(struct inode_table *table, const struct link *link,
                            const struct found *found, bool is_new, const struct inode *original)
{
        bool is_linked = !S_ISDIR(found->st.st_mode) && found->st.st_nlink > 1;
        uint64_t by_inode = hash_of(table, found->st.st_dev, &found->st.st_ino, sizeof(ino_t));
        uint64_t by_name = link ? table_name_key(link->parent, link->entry) : 0;

        uintptr_t number = original ? (uintptr_t)original->node.key : 0;
        if (!number && !is_new)
                number = map_get(&table->drawn_numbers, by_name);
        if (!number && !is_new && is_linked)
                number = map_get(&table->drawn_numbers, by_inode);
        if (!number)
                number = ++table->last_number;

        /* Without memory, the entry gets another number once its inode has been forgotten. */
        if (link)
                map_put(&table->drawn_numbers, by_name, number);
        if (is_linked)
                map_put(&table->drawn_numbers, by_inode, number);
        return number;
}

static struct inode *create(struct store *store, uint64_t number, const struct keyset *keys,
                            const struct found *found)
{
        struct inode *inode = malloc(sizeof(*inode));
        if (!inode)
                return NULL;
        *inode = (struct inode){ .node.key = number,
                                 .store = store,
                                 .keys = keys,
                                 .device = found->st.st_dev,
                                 .ino = found->st.st_ino,
                                 .birth = found->birth,
                                 .link_count = 1,
                                 .type = found->st.st_mode & S_IFMT,
                                 .generation = ++store->table->generation };
        table_see(inode, &found->st);
        if (S_ISDIR(inode->type) && store->root && inode->device != store->root->device)
                map_put(&store->table->other_devices, inode->device, 1);
        hash_insert(&store->table->numbers, &inode->node);
        return inode;
}

/* Several inodes can have one number, if all but one stand for files that have gone. */
static struct inode *find_by_number(struct inode_table *table, uint64_t number,
                                    const struct found *found)
{
        for (struct hash_node *node = hash_find(&table->numbers, number); node; node = node->next)
                if (node->key == number && table_is_other_name((struct inode *)node, found))
                        return (struct inode *)node;
        return NULL;
}

static bool is_within(const struct inode *inode, const struct inode *dir)
{
        while (inode && inode != dir)
                inode = LIST_EMPTY(&inode->links) ? NULL : LIST_FIRST(&inode->links)->parent;
        return inode != NULL;
}

int table_intern(struct store *store, struct link *link, const struct keyset *keys,
                 const struct found *found, bool is_new, struct inode **inode)
{
        struct inode_table *table = store->table;
        struct link *known = link ? (struct link *)hash_find(&table->links, link->node.key) : NULL;
        table->name_changes += is_new;
        if (known && !is_new && (store->mounted || table_is_same_inode(known->inode, found)) &&
            table_confirm(known->inode, found)) {
                *inode = known->inode;
                (*inode)->references++;
                free(link);
                return 0;
        }
        if (known) {
                take_drawn(known->parent, known->entry);
                table_drop_link(known);
        }

        uint64_t number = table_draws_numbers(store)
                                  ? draw_number(table, link, found, is_new, *inode)
                                  : table_number_of(store, found->st.st_dev, found->st.st_ino);
        if (*inode)
                (*inode)->link_count++;
        else if (!is_new)
                *inode = find_by_number(table, number, found);

        /* A bind mount in the backing folder can make a directory its own descendant. */
        int err = *inode && link && S_ISDIR((*inode)->type) && is_within(link->parent, *inode)
                          ? -ELOOP
                          : 0;
        if (!*inode && !(*inode = create(store, number, keys, found)))
                err = -ENOMEM;
        if (err) {
                *inode = NULL;
                free(link);
                return err;
        }
        (*inode)->references++;
        if (link)
                add_link(*inode, link);
        else
                table->has_made_linkable = (*inode)->is_linkable = true;
        return 0;
}

int table_open(struct store *store, const struct found *root, size_t descriptors)
{
        struct inode_table *table = store->table = malloc(sizeof(*table));
        if (!table)
                return -ENOMEM;
        *table = (struct inode_table){ .lock = PTHREAD_MUTEX_INITIALIZER, .last_number = 1 };
        randombytes_buf(table->hash_key, sizeof(table->hash_key));
        table->gate = (struct gate){ .lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
                                     .waiting = PTHREAD_MUTEX_INITIALIZER,
                                     .opened = PTHREAD_COND_INITIALIZER };
        table->vacated.syncing = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
        if (!(table->shown = calloc(SHOWN_BITS / 8, 1)))
                return -ENOMEM;
        fd_cache_set_limits(&table->fds, descriptors);
        TAILQ_INIT(&table->fds.idle);
        TAILQ_INIT(&table->fds.closing);
        for (size_t i = 0; i < NAME_LOCKS; i++)
                table->names[i] =
                        (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
        store->root = create(store, store->fs.lasting_numbers ? root->st.st_ino : 1,
                             store->ring.present, root);
        if (!store->root)
                return -ENOMEM;
        store->root->references = 1;
        return 0;
}

static void free_inode(void *node)
{
        struct inode *inode = node;
        struct backing_list closing = TAILQ_HEAD_INITIALIZER(closing);
        if (inode->backing)
                TAILQ_INSERT_TAIL(&closing, inode->backing, list);
        backing_list_close(&closing);
        free(inode->aliases);
        free(inode);
}

void table_close(struct store *store)
{
        struct inode_table *table = store->table;
        hash_clear(&table->links, free);
        hash_clear(&table->numbers, free_inode);
        hash_clear(&table->drawn_numbers, free);
        hash_clear(&table->moved_offsets, free);
        hash_clear(&table->conflicts, free);
        hash_clear(&table->reported, free);
        hash_clear(&table->other_devices, free);
        number_map_clear(&table->renumbered);
        hash_clear(&table->vacated.recent, free);
        hash_clear(&table->vacated.being_synced, free);
        free(table->shown);
        free(table);
        store->table = NULL;
        store->root = NULL;
}
