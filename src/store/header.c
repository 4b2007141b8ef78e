#include "store/header.h"

#include "store/backing.h"
#include "store/seal.h"

#include <sodium.h>
#include <string.h>

/* The header is the seal of nothing, and the seal's random part is the nonce. */
_Static_assert(NONCE_SIZE == SEAL_RANDOM, "the nonce is the random part of a seal");

static struct place header_place(const struct store_file *file)
{
        return (struct place){ .keys = file->keys, .kind = KIND_HEADER };
}

int header_read(const struct store_file *file, struct file_state *state)
{
        uint8_t sealed[SEAL_SIZE];
        ssize_t length = backing_read(file->fd, sealed, sizeof(sealed), 0);
        if (length != sizeof(sealed))
                return length < 0 ? (int)length : -EIO;

        struct place place = header_place(file);
        if (is_blank(sealed, sizeof(sealed)))
                state->header = HEADER_BLANK;
        else
                state->header =
                        unseal(&place, sealed, sizeof(sealed)) ? HEADER_VALID : HEADER_DAMAGED;
        memcpy(state->nonce, sealed, NONCE_SIZE);
        return 0;
}

void header_make(const struct store_file *file, struct file_state *state,
                 uint8_t header[HEADER_SIZE])
{
        randombytes_buf(state->nonce, NONCE_SIZE);
        state->header = HEADER_VALID;

        struct place place = header_place(file);
        memset(header, 0, HEADER_SIZE);
        memcpy(header, state->nonce, NONCE_SIZE);
        encipher(&place, header, header, SEAL_SIZE, 1);
}
