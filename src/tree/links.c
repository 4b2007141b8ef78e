#include "tree/links.h"

#include <sodium.h>

/* A file that is deleted beside the walk passes its number on to a new one. */
static uint64_t key_of(const struct walk_entry *entry)
{
        uint64_t key, signs[4] = { inode_number(entry->inode), inode_birth(entry->inode) };
        if (!signs[1]) {
                signs[2] = (uint64_t)entry->st.st_mtime;
                signs[3] = (uint64_t)entry->st.st_mtim.tv_nsec;
        }
        crypto_shorthash((uint8_t *)&key, (const uint8_t *)signs, sizeof(signs),
                         (const uint8_t[crypto_shorthash_KEYBYTES]){ 0 });
        return key;
}

void *links_get(struct links *links, const struct walk_entry *entry)
{
        uint64_t key = key_of(entry);
        pthread_mutex_lock(&links->lock);
        uintptr_t value = map_get(&links->map, key);
        pthread_mutex_unlock(&links->lock);
        return (void *)value;
}

void links_put(struct links *links, const struct walk_entry *entry, void *value)
{
        if (entry->st.st_nlink < 2)
                return;
        uint64_t key = key_of(entry);
        pthread_mutex_lock(&links->lock);
        map_put(&links->map, key, (uintptr_t)value);
        pthread_mutex_unlock(&links->lock);
}
