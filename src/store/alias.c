#include "store/alias.h"

#include "format/conflict.h"
#include "store/inode.h"
#include "util/error.h"
#include "util/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Copies a listing, or only its aliases, with all strings. Returns NULL without memory. */
static struct listing *copy_listing(struct listing *listing, bool only_aliases)
{
        size_t count = 0, text = 0;
        FOR_EACH_ITEM(item, listing)
                if (!only_aliases || needs_alias(item)) {
                        count++;
                        text += strlen(item->entry) + (item->name ? strlen(item->name) : 0) + 2;
                }
        struct listing *copy = malloc(sizeof(*copy) + count * sizeof(struct raw_dirent) + text);
        if (!copy)
                return NULL;

        *copy = *listing;
        copy->count = 0;
        char *end = (char *)(copy->items + count);
        FOR_EACH_ITEM(item, listing) {
                if (only_aliases && !needs_alias(item))
                        continue;
                struct raw_dirent *kept = &copy->items[copy->count++];
                *kept = *item;
                kept->entry = end;
                end = stpcpy(end, item->entry) + 1;
                kept->name = item->name ? end : NULL;
                end = stpcpy(end, item->name ? item->name : "") + 1;
        }
        return copy;
}

/* Gives an alias its own name or, if may_label, the first free one like it. Returns 0 if it gets
 * none. The name is allocated, and is the value in the map of those that are taken. */
static int take_name(struct inode *dir, struct hash_table *taken, struct raw_dirent *item,
                     bool may_label)
{
        char own[NAME_MAX + 1], labelled[NAME_MAX + 1];
        const char *name = own;
        if (!item->keys)
                item->keys = dir->store->ring.present;
        if (item->lacks_longname)
                (void)snprintf(own, sizeof(own), "recovered-%.8s", item->entry + item->front);
        else if (ends_with(item->entry, REPLACED_SUFFIX))
                stpcpy(own, item->name);
        else
                conflict_mark(own, item->name, item->entry, item->front, &item->keys->settings);

        /* A .replaced entry whose name is taken is the victim of a rename that completed before a
         * crash. It stays hidden, and the migration removes it. */
        if (may_label && dir->store->ring.target && ends_with(item->entry, REPLACED_SUFFIX)) {
                item->class = ENTRY_OWN;
                return 0;
        }
        for (unsigned number = 1; hash_find(taken, table_name_key(dir, name)); number++) {
                if (!may_label)
                        return 0;
                conflict_label(labelled, own, CONFLICT_LABEL, number);
                name = labelled;
        }

        struct hash_node *node = malloc(sizeof(*node) + strlen(name) + 1);
        if (!node)
                return -ENOMEM;
        node->key = table_name_key(dir, name);
        hash_insert(taken, node);
        item->name = memcpy(node + 1, name, strlen(name) + 1);
        return 1;
}

/* Each machine that has these entries gives them the same names. */
static int name_aliases(struct inode *dir, struct listing *listing, struct hash_table *taken)
{
        int result = 0;
        qsort(listing->items, listing->count, sizeof(*listing->items), raw_dirent_by_entry);
        FOR_EACH_ITEM(item, listing)
                if (result >= 0 && item->class == ENTRY_LISTED)
                        result = map_put(taken, table_name_key(dir, item->name), 1);

        /* First the aliases whose own names are free, so that no "(conflict copy)" name takes one
         * of those. item->offset is borrowed to mark the aliases that have a name. */
        for (int may_label = 0; may_label <= 1; may_label++)
                FOR_EACH_ITEM(item, listing)
                        if (result >= 0 && needs_alias(item) && !item->offset)
                                item->offset =
                                        (result = take_name(dir, taken, item, may_label)) > 0;
        return result < 0 ? result : 0;
}

static void report_once(struct inode *dir, const struct raw_dirent *item)
{
        const struct store *store = dir->store;
        uint64_t key = table_name_key(dir, item->entry);
        table_lock(store);
        bool is_new = !map_get(&store->table->reported, key) &&
                      map_put(&store->table->reported, key, 1) == 0;
        table_unlock(store);

        char *path = is_new ? inode_path(dir, NULL, PATH_BACKING, "", item->entry) : NULL;
        if (path)
                reporter_say(
                        store->reporter, FINDING_NOTE, path,
                        item->is_plaintext
                                ? "is not encrypted, and no mount shows it; move it into the mount"
                        : needs_alias(item) ? "cannot be shown under its name, as the .name file "
                                              "that held it is lost; it shows as recovered-*"
                                            : "cannot be shown; run 'xoofs check' on the volume");
        free(path);
}

/* Needs the table's lock. The count outlives the directory's inode. */
static void set_conflicts(struct inode *dir, unsigned count)
{
        struct hash_table *counts = &dir->store->table->conflicts;
        unsigned before = (unsigned)map_get(counts, dir->node.key);
        if (map_put(counts, dir->node.key, count) == 0)
                dir->store->conflicts += count - before;
}

/* Leaves the names of the aliases in listing, and in taken. */
static int make_table(struct inode *dir, struct listing *listing, struct hash_table *taken,
                      struct listing **table)
{
        int err = name_aliases(dir, listing, taken);
        if (err || !(*table = copy_listing(listing, true)))
                return err ? err : -ENOMEM;
        listing_sort(*table);
        return 0;
}

int alias_learn(struct inode *dir, struct listing **listing, bool shows)
{
        unsigned conflicts = 0;
        bool needs_table = (*listing)->id_file == ID_FILE_OUTVOTED;
        FOR_EACH_ITEM(item, *listing) {
                bool is_unshown =
                        is_hidden_content(item) && (!needs_alias(item) || item->lacks_longname);
                needs_table |= needs_alias(item);
                conflicts += is_hidden_content(item);
                if (dir->store->reporter && (is_unshown || item->is_plaintext))
                        report_once(dir, item);
        }

        struct hash_table taken = { 0 };
        struct listing *named = needs_table ? copy_listing(*listing, false) : NULL, *table = NULL,
                       *shown = NULL;
        int err = !needs_table ? 0 : named ? make_table(dir, named, &taken, &table) : -ENOMEM;
        if (!err && named && shows && !(shown = copy_listing(named, false)))
                err = -ENOMEM;
        hash_clear(&taken, free);
        free(named);
        if (shown) {
                FOR_EACH_ITEM(item, shown)
                        item->class = needs_alias(item) ? ENTRY_LISTED : item->class;
                free(*listing);
                *listing = shown;
        }

        table_lock(dir->store);
        free(err ? table : dir->aliases);
        dir->aliases = err ? dir->aliases : table;
        set_conflicts(dir, conflicts);
        table_unlock(dir->store);
        return err;
}

bool alias_has_table(struct inode *dir, struct dir_id *id)
{
        table_lock(dir->store);
        bool has = dir->aliases;
        if (has && id)
                *id = dir->aliases->id;
        table_unlock(dir->store);
        return has;
}

/* Needs the table's lock. */
static struct raw_dirent *find(const struct inode *dir, const char *name)
{
        struct raw_dirent *item =
                dir->aliases ? bsearch(&(struct raw_dirent){ .name = name }, dir->aliases->items,
                                       dir->aliases->count, sizeof(*item), raw_dirent_by_name)
                             : NULL;
        return item && needs_alias(item) ? item : NULL;
}

bool alias_find(struct inode *dir, const char *name, struct stored_name *stored)
{
        table_lock(dir->store);
        const struct raw_dirent *item = find(dir, name);
        if (item) {
                *stored = (struct stored_name){ item->keys, .name = name };
                stpcpy(stored->entry, item->entry);
        }
        table_unlock(dir->store);
        return item;
}

bool alias_is_recovered(struct inode *dir, const char *name)
{
        table_lock(dir->store);
        const struct raw_dirent *item = find(dir, name);
        bool is_recovered = item && item->lacks_longname;
        table_unlock(dir->store);
        return is_recovered;
}

bool alias_contains(const struct inode *dir)
{
        for (const struct link *link; (link = LIST_FIRST(&dir->links)); dir = link->parent)
                if (find(link->parent, link_name(link)))
                        return true;
        return false;
}

void alias_forget(struct inode *dir, const char *name)
{
        table_lock(dir->store);
        struct raw_dirent *item = find(dir, name);
        if (item) {
                item->class = ENTRY_OWN;
                set_conflicts(dir,
                              (unsigned)map_get(&dir->store->table->conflicts, dir->node.key) - 1);
        }
        table_unlock(dir->store);
}

bool alias_needs_longname(struct inode *dir, const char *entry)
{
        bool needs = false;
        table_lock(dir->store);
        if (dir->aliases)
                FOR_EACH_ITEM(item, dir->aliases)
                        needs |= item->class == ENTRY_CONFLICT && strcmp(item->entry, entry) != 0 &&
                                 strncmp(item->entry + item->front, entry, NAME_HASH_TEXT) == 0;
        table_unlock(dir->store);
        return needs;
}
