/* Exit codes, and messages on standard error. Every function here is thread-safe. */
#ifndef CLI_MESSAGE_H
#define CLI_MESSAGE_H

#include <stdio.h>

enum exit_code {
        EXIT_DONE = 0,
        EXIT_FAILED = 1,
        EXIT_USAGE = 2,
        EXIT_WRONG_SECRET = 3,
        EXIT_DAMAGE = 4,
        EXIT_BUSY = 5,
};

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, format_index + 1)))

/* Each prints one line and adds the newline. Control characters, which a file name may hold, are
 * shown as \xNN so that they cannot drive the terminal. */

/* "xoofs: TEXT": a fault, a warning or a result. */
PRINTF_LIKE(1) void say(const char *format, ...);

/* "hint: TEXT": the next step, after a fault. */
PRINTF_LIKE(1) void hint(const char *format, ...);

/* Says the text and gives the code, for `return fail(EXIT_BUSY, ...)`. */
#define fail(code, ...) (say(__VA_ARGS__), (int)(code))

/* Returns a path as a shell needs it, for a command in a hint. Valid until this thread's next
 * call. */
const char *quoted(const char *path);

/* Picks the word that suits the count. */
static inline const char *plural(unsigned long count, const char *one, const char *many)
{
        return count == 1 ? one : many;
}

/* Shows a line that stays below the messages until it is replaced. NULL removes it. */
void set_status_line(const char *line);

/* Writes control characters as \xNN, so that a name cannot drive a terminal. */
void put_escaped(const char *text, FILE *out);

#endif
