#include "volume/settings.h"

#include <stdio.h>
#include <string.h>

const enum wide_cipher volume_ciphers[VOLUME_CIPHER_COUNT] = { WIDE_XOOFFF_WBC, WIDE_ADIANTUM,
                                                               WIDE_ADIANTUM_20 };

bool volume_cipher_by_name(enum wide_cipher *cipher, const char *name)
{
        for (int i = 0; i < VOLUME_CIPHER_COUNT; i++) {
                if (strcmp(name, wide_cipher_name(volume_ciphers[i])) == 0) {
                        *cipher = volume_ciphers[i];
                        return true;
                }
        }
        return false;
}

bool settings_equal(const struct settings *a, const struct settings *b)
{
        return a->cipher == b->cipher && a->sector_size == b->sector_size &&
               a->integrity == b->integrity && a->name_max == b->name_max;
}

const char *settings_describe(char text[SETTINGS_TEXT_SIZE], const struct settings *settings)
{
        char names[48] = "";

        if (settings->name_max != NAME_MAX_HIGHEST)
                snprintf(names, sizeof(names), ", backing names up to %u bytes",
                         settings->name_max);
        snprintf(text, SETTINGS_TEXT_SIZE, "%s, %u-byte sectors, %s%s",
                 wide_cipher_name(settings->cipher), settings->sector_size,
                 settings->integrity ? "integrity" : "no integrity", names);
        return text;
}
