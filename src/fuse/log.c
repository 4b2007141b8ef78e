#include "fuse/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* libfuse's log function takes no context. */
static const struct mount_options *destination;

__attribute__((format(printf, 2, 0))) static void
log_formatted(enum fuse_log_level level, const char *format, va_list arguments)
{
        (void)level;
        char line[PATH_MAX + 256];
        (void)vsnprintf(line, sizeof(line), format, arguments);

        /* A name must not be able to forge a line or drive a terminal. */
        size_t length = strlen(line);
        if (length && line[length - 1] == '\n')
                line[--length] = '\0';
        for (size_t i = 0; i < length; i++)
                if ((unsigned char)line[i] < ' ' || line[i] == '\x7f')
                        line[i] = '?';
        destination->log(destination->context, line);
}

void log_start(const struct mount_options *options)
{
        destination = options;
        fuse_set_log_func(log_formatted);
}

void log_line(const char *format, ...)
{
        va_list arguments;
        va_start(arguments, format);
        log_formatted(FUSE_LOG_ERR, format, arguments);
        va_end(arguments);
}

/* Gives the name to show for a node, and returns its parent with a hold, or NULL if it has none. */
static struct node *name_and_parent(struct fs *fs, const struct node *node, struct plain_name *name)
{
        char entry[NAME_MAX + 1];
        table_lock(&fs->table);
        struct node *parent = node->links ? node->links->parent : NULL;
        if (parent) {
                parent->holds++;
                memcpy(entry, node->links->entry, strlen(node->links->entry) + 1);
        }
        table_unlock(&fs->table);
        if (!parent)
                return NULL;

        struct handle *dir;
        bool deciphered = false;
        if (fs->options->log_paths && handle_get(&fs->table, parent, ACCESS_PATH, &dir) == 0) {
                deciphered = dir_decode(fs->store, dir->fd, node->keys, entry, name) == 0;
                leave(fs, dir);
        }
        if (!deciphered)
                memcpy(name->text, entry, strlen(entry) + 1);
        return parent;
}

/* Builds the path from its end. One that is too long loses its beginning. */
static const char *path_of(struct fs *fs, struct node *node, char buffer[PATH_MAX])
{
        char *path = buffer + PATH_MAX - 1;
        *path = '\0';

        struct node *held = NULL;
        struct plain_name name;
        while (path - buffer > NAME_MAX && (node = name_and_parent(fs, node, &name))) {
                size_t length = strlen(name.text);
                path -= length;
                memcpy(path, name.text, length);
                *--path = '/';
                if (held)
                        node_release(&fs->table, held);
                held = node;
        }
        if (held)
                node_release(&fs->table, held);
        return path;
}

static void log_once(struct fs *fs, struct node *node, const char *what)
{
        table_lock(&fs->table);
        bool logged = node->failure_logged;
        node->failure_logged = true;
        table_unlock(&fs->table);

        char buffer[PATH_MAX];
        if (!logged)
                log_line("%s%s: %s",
                         fs->options->log_paths ? fs->options->mountpoint : fs->options->source,
                         path_of(fs, node, buffer), what);
}

void log_damage(struct fs *fs, struct node *node, int err, const char *part, off_t offset)
{
        if (err != -EIO)
                return;

        char what[160], place[48] = "";
        if (offset >= 0)
                (void)snprintf(place, sizeof(place), " at or after offset %lld", (long long)offset);
        (void)snprintf(what, sizeof(what),
                       "damaged or unreadable %s%s; run 'xoofs check' on the volume", part, place);
        log_once(fs, node, what);
}

void log_lost_write(struct fs *fs, struct node *node, int err)
{
        char what[160];
        (void)snprintf(what, sizeof(what), "written data could not be stored: %s", strerror(-err));
        log_once(fs, node, what);
}
