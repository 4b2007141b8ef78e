#include "format/conflict.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define EXTENSION_MAX 16

/* How much of a text fits a room, if no character of UTF-8 is to be cut in two. */
static int fitting(const char *text, size_t length, size_t room)
{
        size_t kept = MIN(length, room);
        while (kept > 0 && kept < length && (text[kept] & 0xc0) == 0x80)
                kept--;
        return (int)kept;
}

static void insert_marker(char shown[NAME_MAX + 1], const char *name, const char *marker)
{
        const char *extension = strrchr(name, '.');
        if (!extension || extension == name || strlen(extension) > EXTENSION_MAX)
                extension = name + strlen(name);

        size_t room = NAME_MAX - strlen(extension);
        int marked = fitting(marker, strlen(marker), room);
        (void)snprintf(shown, NAME_MAX + 1, "%.*s%.*s%s",
                       fitting(name, (size_t)(extension - name), room - (size_t)marked), name,
                       marked, marker, extension);
}

void conflict_label(char shown[NAME_MAX + 1], const char *name, const char *label, unsigned number)
{
        char marker[64];
        if (number > 1)
                (void)snprintf(marker, sizeof(marker), " (%s %u)", label, number);
        else
                (void)snprintf(marker, sizeof(marker), " (%s)", label);
        insert_marker(shown, name, marker);
}

bool conflict_unlabel(char bare[NAME_MAX + 1], const char *name)
{
        const char *start = NULL;
        for (const char *at = name; (at = strstr(at, " (" CONFLICT_LABEL)); at++)
                start = at;
        const char *end = start ? strchr(start, ')') : NULL;
        if (end)
                (void)snprintf(bare, NAME_MAX + 1, "%.*s%s", (int)(start - name), name, end + 1);
        return end;
}

void conflict_mark(char shown[NAME_MAX + 1], const char *name, const char *entry, size_t front,
                   const struct settings *settings)
{
        bool is_long = name_is_long(settings, name);
        const char *stored = entry + front;
        char marker[NAME_MAX + 1], *back = marker;
        while (front > 0 && entry[front - 1] == ' ')
                front--;
        if (stored > entry)
                back = stpcpy(mempcpy(stpcpy(marker, " ("), entry, front), ")");
        stpcpy(back, stored + strnlen(stored, is_long ? NAME_HASH_TEXT : name_stored_length(name)));

        /* Some tools put their marker before a long entry's suffix, and some after it. */
        char *suffix = is_long ? strstr(back, LONG_SUFFIX) : NULL;
        if (suffix)
                memmove(suffix, suffix + strlen(LONG_SUFFIX),
                        strlen(suffix + strlen(LONG_SUFFIX)) + 1);
        insert_marker(shown, name, marker);
}
