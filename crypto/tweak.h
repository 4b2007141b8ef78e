/* The tweaks of consecutive sectors. */
#ifndef CRYPTO_TWEAK_H
#define CRYPTO_TWEAK_H

#include <endian.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* In a call for several sectors, the first 8 bytes are a little-endian sector number. */
struct tweak {
        const uint8_t *bytes;
        size_t length;
};

/* The length that the volume uses, and so the one to make fast. */
#define TWEAK_USUAL_LENGTH 32

/* Copies the first `size` bytes of the tweak for the sector `index` places after the first.
 * size is at least 8 unless index is 0. */
static inline void tweak_copy(uint8_t *to, const struct tweak *first, size_t size, size_t index)
{
        uint64_t number;

        if (size == TWEAK_USUAL_LENGTH)
                memcpy(to, first->bytes, TWEAK_USUAL_LENGTH);
        else if (size > 0)
                memcpy(to, first->bytes, size);
        if (index == 0)
                return;
        memcpy(&number, first->bytes, sizeof(number));
        number = htole64(le64toh(number) + index);
        memcpy(to, &number, sizeof(number));
}

#endif
