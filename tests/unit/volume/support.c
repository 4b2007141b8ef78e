#include "support.h"

#include <ftw.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int make_folder(void **state)
{
        const char *parent = getenv("TMPDIR");
        char *path;

        if (sodium_init() < 0 ||
            asprintf(&path, "%s/xoofs-volume.XXXXXX", parent ? parent : "/tmp") < 0)
                return -1;
        *state = path;
        return mkdtemp(path) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
        (void)status;
        (void)type;
        (void)walk;
        return remove(path);
}

int remove_folder(void **state)
{
        int result = nftw(*state, remove_entry, 4, FTW_DEPTH | FTW_PHYS);

        free(*state);
        return result;
}

struct secret secret_of(const char *text)
{
        return (struct secret){ .bytes = (uint8_t *)text, .length = strlen(text) };
}

struct slot_request cheap_slot(const char *label, const struct secret *secret)
{
        struct slot_request request = { .secret = secret, .cost = { 8, 1, 1 } };

        snprintf(request.label, sizeof(request.label), "%s", label);
        return request;
}
