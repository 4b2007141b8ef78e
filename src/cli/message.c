#include "cli/message.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ERASE_LINE "\r\033[K"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char status_line[256];

void put_escaped(const char *text, FILE *out)
{
        for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
                if (*c < ' ' || *c == 0x7f)
                        fprintf(out, "\\x%02x", *c);
                else
                        fputc(*c, out);
        }
}

__attribute__((format(printf, 2, 0))) static void print_line(const char *prefix, const char *format,
                                                             va_list values)
{
        int saved_errno = errno;
        char *text;

        if (vasprintf(&text, format, values) < 0)
                text = NULL;

        pthread_mutex_lock(&lock);
        if (status_line[0])
                fputs(ERASE_LINE, stderr);
        fputs(prefix, stderr);
        put_escaped(text ? text : "out of memory", stderr);
        fputc('\n', stderr);
        fputs(status_line, stderr);
        fflush(stderr);
        pthread_mutex_unlock(&lock);

        free(text);
        errno = saved_errno;
}

void say(const char *format, ...)
{
        va_list values;

        va_start(values, format);
        print_line("xoofs: ", format, values);
        va_end(values);
}

void hint(const char *format, ...)
{
        va_list values;

        va_start(values, format);
        print_line("hint: ", format, values);
        va_end(values);
}

const char *quoted(const char *path)
{
        static _Thread_local char text[PATH_MAX];
        size_t length = 0;

        for (; *path && length + 2 < sizeof(text); path++) {
                if (strchr(" !\"#$&'()*;<>?[\\]^`{|}~", *path))
                        text[length++] = '\\';
                text[length++] = *path;
        }
        text[length] = '\0';
        return text;
}

void set_status_line(const char *line)
{
        pthread_mutex_lock(&lock);
        if (line || status_line[0])
                fputs(ERASE_LINE, stderr);
        snprintf(status_line, sizeof(status_line), "%s", line ? line : "");
        fputs(status_line, stderr);
        fflush(stderr);
        pthread_mutex_unlock(&lock);
}
