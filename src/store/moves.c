#include "store/moves.h"

#include "store/alias.h"
#include "store/dir.h"
#include "store/inode_table.h"
#include "store/names.h"

#include <stdlib.h>

void moves_watch(struct store *store, struct moves *moves)
{
        store->table->moves = moves;
}

void moves_reset(struct store *store, struct moves *moves)
{
        table_lock(store);
        for (size_t i = 0; i < moves->count; i++) {
                moves->noted[i]->is_noted = false;
                table_unref(moves->noted[i], 1);
        }
        free((void *)moves->noted);
        number_map_clear(&moves->entered);
        *moves = (struct moves){ .departures = moves->departures, .arrivals = moves->arrivals };
        table_unlock(store);
}

bool moves_enter(struct inode *dir)
{
        struct moves *moves = dir->store->table->moves;
        table_lock(dir->store);
        bool is_new = moves && !number_map_get(&moves->entered, dir->node.key);
        if (is_new)
                number_map_put(&moves->entered, dir->node.key, 1);
        table_unlock(dir->store);
        return is_new;
}

struct inode *moves_take(struct store *store)
{
        struct moves *moves = store->table->moves;
        table_lock(store);
        struct inode *inode = moves->count ? moves->noted[--moves->count] : NULL;
        if (inode)
                inode->is_noted = false;
        table_unlock(store);
        return inode;
}

/* Needs the table's lock. */
static void note(struct moves *moves, struct inode *inode)
{
        if (inode->is_noted)
                return;
        if (moves->count == moves->room) {
                size_t room = 2 * moves->room + 64;
                struct inode **noted = (struct inode **)reallocarray((void *)moves->noted, room,
                                                                     sizeof(struct inode *));
                moves->is_lossy |= !noted;
                if (!noted)
                        return;
                moves->noted = noted;
                moves->room = room;
        }
        inode->is_noted = true;
        inode->references++;
        moves->noted[moves->count++] = inode;
}

void moves_arrive(struct inode *inode, const struct keyset *keys)
{
        struct moves *moves = inode->store->table->moves;
        table_lock(inode->store);
        if (moves && (keys != inode->store->ring.target ||
                      (S_ISDIR(inode->type) && !number_map_get(&moves->entered, inode->node.key))))
                note(moves, inode);
        table_unlock(inode->store);
}

void moves_count_arrival(const struct inode *dir, const struct keyset *keys)
{
        const struct store *store = dir->store;
        table_lock(store);
        if (store->table->moves && !keyring_is_previous(&store->ring, keys) && !alias_contains(dir))
                store->table->moves->arrivals++;
        table_unlock(store);
}

void moves_note_name(struct backing_fd *dir, const char *name)
{
        struct stored_name stored;
        struct found found;
        struct inode *inode;
        if (dir->inode->store->ring.target && names_find(dir, name, &stored, &found) == 0 &&
            dir_lookup(dir->inode, name, &inode, &found.st) == 0) {
                moves_arrive(inode, stored.keys);
                moves_count_arrival(dir->inode, stored.keys);
                inode_unref(inode);
        }
}

void moves_depart(const struct store *store)
{
        table_lock(store);
        if (store->table->moves)
                store->table->moves->departures++;
        table_unlock(store);
}

uint64_t moves_departures(const struct store *store)
{
        table_lock(store);
        uint64_t count = store->table->moves->departures;
        table_unlock(store);
        return count;
}

uint64_t moves_take_arrivals(const struct store *store)
{
        table_lock(store);
        uint64_t count = store->table->moves->arrivals;
        store->table->moves->arrivals = 0;
        table_unlock(store);
        return count;
}

bool moves_are_lossy(const struct store *store)
{
        table_lock(store);
        bool is_lossy = store->table->moves->is_lossy;
        table_unlock(store);
        return is_lossy;
}
