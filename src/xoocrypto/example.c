/* cc example.c $(pkg-config --cflags --libs xoocrypto) */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <xoocrypto.h>

#define SECTORS 8
#define SECTOR_SIZE 4096

static void require(int condition, const char *what)
{
        if (!condition) {
                fprintf(stderr, "example: cannot %s\n", what);
                exit(EXIT_FAILURE);
        }
}

/* Several sectors in one call fill the vector lanes. */
static void encrypt_sectors(const unsigned char key[XOO_WIDE_KEY_SIZE])
{
        static char disk[SECTORS][SECTOR_SIZE] = { [3] = "the fourth sector" };
        unsigned char number[8] = { 0 };
        struct xoo_wide *wide = xoo_wide_new("xoofff-wbc", key, XOO_WIDE_KEY_SIZE);

        require(wide != NULL, "set the key");
        require(xoo_wide_encrypt(wide, disk, disk, SECTOR_SIZE, SECTORS, number, 8) == 0,
                "encrypt");

        number[0] = 3;
        require(xoo_wide_decrypt(wide, disk[3], disk[3], SECTOR_SIZE, 1, number, 8) == 0,
                "decrypt");
        printf("sector 3: %s\n", disk[3]);
        xoo_wide_free(wide);
}

static void send_message(const unsigned char *key, size_t key_size)
{
        static const char message[] = "meet at noon";
        unsigned char sealed[sizeof(message) + XOO_SANSE_TAG_SIZE];
        char opened[sizeof(message)];
        struct xoo_session *sender = xoo_sanse_new(key, key_size);
        struct xoo_session *receiver = xoo_sanse_new(key, key_size);

        require(sender && receiver, "start the sessions");
        xoo_session_seal(sender, sealed, message, sizeof(message), NULL, 0);

        sealed[0] ^= 1;
        if (xoo_session_open(receiver, opened, sealed, sizeof(sealed), NULL, 0) == -EBADMSG)
                puts("a changed message is refused");
        sealed[0] ^= 1;
        require(xoo_session_open(receiver, opened, sealed, sizeof(sealed), NULL, 0) == 0, "open");
        printf("message: %s\n", opened);
        xoo_session_free(sender);
        xoo_session_free(receiver);
}

static void print_hash(const char *text)
{
        unsigned char hash[XOO_XOODYAK_HASH_SIZE];

        xoo_xoodyak_hash(hash, text, strlen(text));
        printf("hash of '%s': ", text);
        for (size_t i = 0; i < sizeof(hash); i++)
                printf("%02x", hash[i]);
        putchar('\n');
}

int main(void)
{
        unsigned char keys[2][XOO_WIDE_KEY_SIZE]; /* one for each algorithm */

        require(getrandom(keys, sizeof(keys), 0) == sizeof(keys), "make keys");
        printf("back end: %s\n", xoo_backend());
        encrypt_sectors(keys[0]);
        send_message(keys[1], sizeof(keys[1]));
        print_hash(":");
        return EXIT_SUCCESS;
}
