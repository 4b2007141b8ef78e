/* A map between 64-bit numbers that is small where both come in clusters, as inode numbers do:
 * about 4 bytes a key, and at worst 80. For one thread at a time. It is empty when zeroed. */
#ifndef UTIL_NUMBER_MAP_H
#define UTIL_NUMBER_MAP_H

#include "util/hash_table.h"

struct number_map {
        struct hash_table chunks;
};

/* An absent key gives 0. */
uint64_t number_map_get(struct number_map *map, uint64_t key);

/* Putting 0 removes a key. Returns 0, or -ENOMEM with nothing changed. Undoing the last put cannot
 * fail. */
int number_map_put(struct number_map *map, uint64_t key, uint64_t value);

void number_map_clear(struct number_map *map);

#endif
