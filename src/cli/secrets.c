#include "cli/secrets.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/child.h"
#include "cli/message.h"
#include "cli/terminal.h"
#include "volume/recovery_key.h"

void protect_secrets(void)
{
        struct rlimit limit = { 0, 0 };

        setrlimit(RLIMIT_CORE, &limit);
        prctl(PR_SET_DUMPABLE, 0);
        if (getrlimit(RLIMIT_MEMLOCK, &limit) == 0) {
                limit.rlim_cur = limit.rlim_max;
                setrlimit(RLIMIT_MEMLOCK, &limit);
        }
}

static bool is_standard_input(const struct secret_source *source)
{
        return source->origin != FROM_PASSWORD_COMMAND && source->where &&
               strcmp(source->where, "-") == 0;
}

/* Standard input that is a terminal must not echo either. */
static bool is_typed(const struct secret_source *source)
{
        return source->origin == FROM_TERMINAL ||
               (source->origin != FROM_KEY_FILE && is_standard_input(source) &&
                isatty(STDIN_FILENO));
}

static const char *name_of(const struct secret_source *source)
{
        return is_standard_input(source) ? "standard input" : source->where;
}

static int from_terminal(struct secret *secret, const char *prompt, const char *alternatives)
{
        int err = terminal_read_secret(secret, prompt);

        if (err == -ENXIO) {
                say("there is no terminal to ask for a secret on");
                hint("use %s", alternatives);
                return EXIT_FAILED;
        }
        return err ? fail(EXIT_FAILED, "cannot read from the terminal: %s", strerror(-err)) : 0;
}

static int from_file(struct secret *secret, const struct secret_source *source,
                     int (*read_from)(struct secret *secret, int fd))
{
        int fd = is_standard_input(source) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                           : open(source->where, O_RDONLY | O_NOCTTY | O_CLOEXEC);
        if (fd < 0)
                return fail(EXIT_FAILED, "cannot read %s: %s", name_of(source), strerror(errno));

        int err = read_from(secret, fd);
        close(fd);
        if (err == -EFBIG)
                return fail(EXIT_FAILED, "%s is too long for a secret, which has at most %zu MiB",
                            name_of(source), SECRET_MAX_SIZE / 1024 / 1024);
        return err ? fail(EXIT_FAILED, "cannot read %s: %s", name_of(source), strerror(-err)) : 0;
}

static int from_command(struct secret *secret, const char *command)
{
        const char *argv[] = { "/bin/sh", "-c", command, NULL };
        struct secret rest = { 0 };
        struct child child;

        int err = child_start(&child, argv, STDOUT_FILENO);
        if (err)
                return fail(EXIT_FAILED, "cannot run the password command: %s", strerror(-err));

        /* Password managers print notes after the password, and would die of a closed pipe. */
        err = secret_read_line(secret, child.output);
        if (!err)
                err = secret_read_all(&rest, child.output);
        secret_clear(&rest);

        int status = child_wait(&child);
        if (err)
                return fail(EXIT_FAILED, "cannot read the password command's output: %s",
                            strerror(-err));
        return status ? fail(EXIT_FAILED, "the password command failed with status %d", status) : 0;
}

static int read_password(struct secret *secret, const struct secret_source *source,
                         const char *prompt, const char *alternatives)
{
        int status;

        if (is_typed(source))
                status = from_terminal(secret, prompt, alternatives);
        else if (source->origin == FROM_PASSWORD_COMMAND)
                status = from_command(secret, source->where);
        else
                status = from_file(secret, source, secret_read_line);
        if (status)
                return status;

        int err = secret_make_password(secret);
        if (err)
                return fail(EXIT_FAILED, "cannot normalise the password: %s", strerror(-err));
        if (secret->length)
                return 0;
        if (is_typed(source) || source->origin == FROM_PASSWORD_COMMAND)
                return fail(EXIT_WRONG_SECRET, "the password is empty");
        return fail(EXIT_WRONG_SECRET, "the password is empty: it is the first line of %s",
                    name_of(source));
}

static int read_key_file(struct secret *secret, const struct secret_source *source)
{
        int status = from_file(secret, source, secret_read_all);

        if (!status && !secret->length)
                return fail(EXIT_WRONG_SECRET, "the key file is empty: %s", name_of(source));
        return status;
}

/* Windows tools save text as UTF-16. Its bytes would be a password that nobody can type. */
static bool looks_like_utf16(const struct secret *text)
{
        return text->length >= 2 && (sodium_memcmp(text->bytes, "\xff\xfe", 2) == 0 ||
                                     sodium_memcmp(text->bytes, "\xfe\xff", 2) == 0);
}

int read_secret(struct secret *secret, const struct secret_source *source, const char *path)
{
        char prompt[PATH_MAX];

        if (source->origin == FROM_KEY_FILE)
                return read_key_file(secret, source);

        snprintf(prompt, sizeof(prompt), "Password for %s: ", path);
        return read_password(secret, source, prompt,
                             "--password-file (- is standard input), --password-command or "
                             "--key-file; in fstab, password_file= or key_file=");
}

void hint_at_password_form(const struct secret *password)
{
        if (looks_like_utf16(password))
                hint("the password seems to be UTF-16; save it as UTF-8");
        else if (isspace(password->bytes[0]) || isspace(password->bytes[password->length - 1]))
                hint("it starts or ends with a space, a tab or a lone CR, and those count");
}

int read_new_secret(struct secret *secret, const struct secret_source *source)
{
        const char *alternatives = "--new-password-file (- is standard input) or --new-key-file";
        struct secret repeated = { 0 };

        if (source->origin == FROM_KEY_FILE)
                return read_key_file(secret, source);

        int status = read_password(secret, source, "New password: ", alternatives);
        if (!status && (looks_like_utf16(secret) || memchr(secret->bytes, 0, secret->length))) {
                say("the new password is UTF-16 or binary, so it could never be typed");
                hint("save it as UTF-8, or give it as a key file with --new-key-file");
                return EXIT_FAILED;
        }
        if (status || !is_typed(source))
                return status;

        status = read_password(&repeated, source, "Repeat the password: ", alternatives);
        if (!status && !secret_equal(secret, &repeated))
                status = fail(EXIT_WRONG_SECRET, "the two passwords differ; nothing was changed");
        secret_clear(&repeated);
        return status;
}

/* Stops at the end of the key, since a new password may follow it in the pipe. */
static int read_lines_of_key(struct secret *text, int fd)
{
        uint8_t master[MASTER_KEY_SIZE];
        size_t symbols;
        size_t before;
        int err;

        do {
                before = text->length;
                err = secret_read_line(text, fd);
        } while (!err && text->length > before &&
                 recovery_key_parse(master, &symbols, text->bytes, text->length) ==
                         RECOVERY_KEY_TOO_SHORT);
        sodium_memzero(master, sizeof(master));
        return err;
}

static int parse_recovery_key(uint8_t master[MASTER_KEY_SIZE], const struct secret *text)
{
        size_t symbols;

        if (looks_like_utf16(text))
                return fail(EXIT_WRONG_SECRET, "the recovery key is in UTF-16; save it as UTF-8");

        switch (recovery_key_parse(master, &symbols, text->bytes, text->length)) {
        case RECOVERY_KEY_VALID:
                return 0;
        case RECOVERY_KEY_BAD_CHARACTER:
                say("typing error in the recovery key: group %zu has a character that no key has",
                    symbols / 4 + 1);
                break;
        case RECOVERY_KEY_BAD_CHECK:
                say("typing error in the recovery key: it fails its own check");
                break;
        default:
                say("typing error in the recovery key: it has %zu characters instead of %d",
                    symbols, RECOVERY_KEY_SYMBOLS);
        }
        hint("give the key alone: 14 groups of 4 letters and digits; case, spaces and hyphens do "
             "not matter");
        return EXIT_WRONG_SECRET;
}

int read_recovery_key(uint8_t master[MASTER_KEY_SIZE], const struct secret_source *source)
{
        struct secret text = { 0 };
        int status;

        if (is_typed(source))
                status = from_terminal(&text, "Recovery key: ", "--recovery-key-file");
        else
                status = from_file(&text, source,
                                   is_standard_input(source) ? read_lines_of_key : secret_read_all);
        if (!status)
                status = parse_recovery_key(master, &text);
        secret_clear(&text);
        return status;
}

void show_recovery_key(const uint8_t master[MASTER_KEY_SIZE], const char *path)
{
        char text[RECOVERY_KEY_TEXT_SIZE];

        if (!isatty(STDOUT_FILENO)) {
                hint("run 'xoofs key recovery %s' and keep the recovery key somewhere safe",
                     quoted(path));
                return;
        }

        /* Past stdio, whose buffer is never wiped. */
        recovery_key_format(text, master);
        fputs("\nThe recovery key opens this volume without a password, even if its configuration\n"
              "is lost. Write it down, and keep it safe and away from the volume:\n\n    ",
              stdout);
        fflush(stdout);
        if (write(STDOUT_FILENO, text, strlen(text)) < 0)
                say("cannot show the recovery key: %s", strerror(errno));
        puts("\n");
        sodium_memzero(text, sizeof(text));
}
