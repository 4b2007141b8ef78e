/* Makes cipher calls, each between two calls of mark(), for tools that read qemu's trace.
 *
 * usage: marked_calls CIPHER ACTION LENGTH COUNT [CIPHER ACTION LENGTH COUNT]... <SECRETS
 *
 * ACTION is encrypt or decrypt, which work in place; encrypt-apart or decrypt-apart, which write to
 * another buffer; or set-key. Two more, branch-on-key and index-by-key, show that a check for those
 * faults can fail. The ciphers of family_calls.h have only encrypt.
 * Key and data come from standard input, and are zero beyond its end. */
#include <stdio.h>
#include <stdlib.h>

#include "crypto/bytes.h"
#include "crypto/wide.h"
#include "family_calls.h"

#define MAX_SIZE ((size_t)256 * 4096)
#define TAG_ROOM 64

static struct {
        alignas(64) uint8_t key[64];
        uint8_t data[MAX_SIZE + TAG_ROOM];
} secrets;

static struct wide_key key;

NEVER_INLINE void mark(void)
{
        __asm__ volatile("" : : : "memory");
}

static int refuse(const char *why)
{
        fprintf(stderr, "marked_calls: %s\n", why);
        return 2;
}

static NEVER_INLINE void branch_on_the_key(void)
{
        for (unsigned left = secrets.key[0]; left > 0; left--)
                __asm__ volatile("");
}

static int make_call(const char *name, const char *action, size_t length, size_t count)
{
        static const uint8_t tweak_bytes[TWEAK_USUAL_LENGTH];
        static const struct tweak tweak = { tweak_bytes, sizeof(tweak_bytes) };
        static uint8_t elsewhere[MAX_SIZE];
        uint8_t *out = strstr(action, "-apart") ? elsewhere : secrets.data;
        enum wide_cipher cipher;

        if (length == 0 || count == 0 || count > MAX_SIZE / length)
                return refuse("length or count out of range");
        if (!wide_cipher_find(name, &cipher)) {
                if (strncmp(action, "encrypt", strlen("encrypt")) == 0 &&
                    make_family_call(name, secrets.key, secrets.data, length, count))
                        return 0;
                return refuse("unknown cipher, or one without this action, length or count");
        }
        if (length < wide_min_length(cipher))
                return refuse("too short for the cipher");
        if (strcmp(action, "set-key") != 0 && (!key.backend || key.cipher != cipher))
                wide_set_key(&key, cipher, secrets.key);

        if (strcmp(action, "encrypt") == 0 || strcmp(action, "encrypt-apart") == 0) {
                mark();
                wide_encrypt(&key, &tweak, out, secrets.data, length, count);
        } else if (strcmp(action, "decrypt") == 0 || strcmp(action, "decrypt-apart") == 0) {
                mark();
                wide_decrypt(&key, &tweak, out, secrets.data, length, count);
        } else if (strcmp(action, "set-key") == 0) {
                mark();
                wide_set_key(&key, cipher, secrets.key);
        } else if (strcmp(action, "branch-on-key") == 0) {
                mark();
                branch_on_the_key();
        } else if (strcmp(action, "index-by-key") == 0) {
                mark();
                (void)((volatile uint8_t *)secrets.data)[secrets.key[0]];
        } else {
                return refuse("unknown action");
        }
        mark();
        return 0;
}

int main(int argc, char **argv)
{
        int status = 0;

        if (argc < 5 || argc % 4 != 1)
                return refuse("usage: marked_calls CIPHER ACTION LENGTH COUNT ... <SECRETS");
        if (backend_error())
                return refuse(backend_error());
        if (fread(&secrets, 1, sizeof(secrets), stdin) < sizeof(secrets) && ferror(stdin))
                return refuse("cannot read standard input");
        for (char **call = argv + 1; *call && status == 0; call += 4)
                status = make_call(call[0], call[1], strtoul(call[2], NULL, 10),
                                   strtoul(call[3], NULL, 10));
        return status;
}
