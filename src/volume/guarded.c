#include "volume/guarded.h"

#include <sodium.h>
#include <string.h>

#define ALIGNMENT 64

void *guarded_alloc(size_t size)
{
        if (sodium_init() < 0)
                return NULL;

        /* libsodium ends the block at a page boundary, so its size decides its alignment. */
        size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
        void *memory = sodium_malloc(size);
        if (memory)
                memset(memory, 0, size);
        return memory;
}

void guarded_free(void *memory)
{
        sodium_free(memory);
}
