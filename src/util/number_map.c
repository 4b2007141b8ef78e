#include "util/number_map.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#define CHUNK_KEYS 64

/* Each value is stored as its distance from the least, in as many bytes as the largest needs. */
struct packing {
        uint64_t present; /* a bit for each key */
        uint64_t least;
        uint8_t width;
};

/* The values of neighbouring keys, in the keys' order. A chunk never shrinks. */
struct chunk {
        struct hash_node node;
        struct packing packing;
        uint16_t room;
        uint8_t distances[];
};

static uint64_t value_in(const struct chunk *chunk, unsigned index)
{
        uint64_t bit = UINT64_C(1) << index, distance = 0;
        if (!chunk || !(chunk->packing.present & bit))
                return 0;
        size_t rank = (size_t)__builtin_popcountll(chunk->packing.present & (bit - 1));
        for (size_t i = 0; i < chunk->packing.width; i++)
                distance |= (uint64_t)chunk->distances[rank * chunk->packing.width + i] << 8 * i;
        return chunk->packing.least + distance;
}

static struct chunk *chunk_of(struct number_map *map, uint64_t key)
{
        return (struct chunk *)hash_find(&map->chunks, key / CHUNK_KEYS);
}

uint64_t number_map_get(struct number_map *map, uint64_t key)
{
        return value_in(chunk_of(map, key), key % CHUNK_KEYS);
}

/* How a chunk holds these values in the least room. */
static struct packing packing_of(const uint64_t values[CHUNK_KEYS])
{
        struct packing packing = { .least = UINT64_MAX };
        uint64_t most = 0;
        for (unsigned i = 0; i < CHUNK_KEYS; i++) {
                if (!values[i])
                        continue;
                packing.present |= UINT64_C(1) << i;
                packing.least = MIN(packing.least, values[i]);
                most = MAX(most, values[i]);
        }
        for (uint64_t span = packing.present ? most - packing.least : 0; span; span >>= 8)
                packing.width++;
        return packing;
}

static void pack(struct chunk *chunk, struct packing packing, const uint64_t values[CHUNK_KEYS])
{
        uint8_t *out = chunk->distances;
        chunk->packing = packing;
        for (unsigned i = 0; i < CHUNK_KEYS; i++)
                for (unsigned byte = 0; values[i] && byte < packing.width; byte++)
                        *out++ = (uint8_t)((values[i] - packing.least) >> 8 * byte);
}

int number_map_put(struct number_map *map, uint64_t key, uint64_t value)
{
        struct chunk *chunk = chunk_of(map, key);
        if (value == value_in(chunk, key % CHUNK_KEYS))
                return 0;
        uint64_t values[CHUNK_KEYS];
        for (unsigned i = 0; i < CHUNK_KEYS; i++)
                values[i] = i == key % CHUNK_KEYS ? value : value_in(chunk, i);

        struct packing packing = packing_of(values);
        uint16_t room = (uint16_t)(__builtin_popcountll(packing.present) * packing.width);
        if (!chunk || chunk->room < room) {
                struct chunk *larger = malloc(sizeof(*larger) + room);
                if (!larger)
                        return -ENOMEM;
                if (chunk)
                        hash_remove(&map->chunks, &chunk->node);
                free(chunk);
                chunk = larger;
                *chunk = (struct chunk){ .node.key = key / CHUNK_KEYS, .room = room };
                hash_insert(&map->chunks, &chunk->node);
        }
        pack(chunk, packing, values);
        return 0;
}

void number_map_clear(struct number_map *map)
{
        hash_clear(&map->chunks, free);
}
