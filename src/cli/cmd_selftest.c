#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/message.h"
#include "cli/vector_check.h"
#include "crypto/wide.h"

#define MAX_FILE_SIZE ((size_t)64 * 1024 * 1024)

struct tally {
        size_t passed;
        size_t failed;
};

struct selftest {
        struct tally backends[MAX_BACKENDS];
        bool bad_input;
};

static const char *aes_note(const struct backend *backend)
{
        return backend->aes_instructions ? " with AES instructions" : "";
}

static void count(struct tally *tally, bool passed)
{
        tally->passed += passed;
        tally->failed += !passed;
}

static void run_record(struct selftest *test, const char *source,
                       const struct vector_record *record)
{
        const struct backend *backend;
        char reason[VECTOR_REASON_SIZE];

        for (size_t i = 0; (backend = backend_at(i)); i++) {
                enum verdict verdict = vector_check(record, backend, reason);

                if (verdict == VECTOR_UNUSABLE) {
                        say("%s:%zu: %s: %s", source, record->line, record->algorithm, reason);
                        test->bad_input = true;
                        return;
                }
                if (verdict == VECTOR_MISMATCH)
                        say("%s:%zu: %s: %s on %s%s", source, record->line, record->algorithm,
                            reason, backend->name, aes_note(backend));
                count(&test->backends[i], verdict == VECTOR_PASSED);
        }
}

static void run_text(struct selftest *test, const char *source, const char *text, size_t size)
{
        struct vector_reader reader = { .text = text, .size = size };
        struct vector_record record;
        size_t records = 0;

        for (; vector_read(&reader, &record); records++) {
                run_record(test, source, &record);
                vector_record_free(&record);
        }
        if (reader.error)
                say("%s:%zu: %s", source, reader.line, reader.error);
        else if (records == 0)
                say("%s: the file holds no vectors", source);
        test->bad_input |= reader.error || records == 0;
}

/* Works on a pipe too. Returns 0 or a negative errno; the caller frees *text either way. */
static int read_all(FILE *file, char **text, size_t *size)
{
        for (size_t room = (size_t)64 * 1024; room <= MAX_FILE_SIZE; room *= 2) {
                char *grown = realloc(*text, room);

                if (!grown)
                        return -ENOMEM;
                *text = grown;
                *size += fread(grown + *size, 1, room - *size, file);
                if (*size < room)
                        return ferror(file) ? -errno : 0;
        }
        return -EFBIG;
}

static void run_file(struct selftest *test, const char *path)
{
        FILE *file = fopen(path, "re");
        char *text = NULL;
        size_t size = 0;
        int err = file ? read_all(file, &text, &size) : -errno;

        if (err) {
                say("%s: %s", path, strerror(-err));
                test->bad_input = true;
        } else {
                run_text(test, path, text, size);
        }
        if (file)
                fclose(file);
        free(text);
}

static void run_builtin(struct selftest *test)
{
        const struct backend *backend;

        for (size_t i = 0; (backend = backend_at(i)); i++) {
                for (enum wide_cipher cipher = 0; cipher < WIDE_CIPHERS; cipher++) {
                        bool passed = wide_self_test_on(backend, cipher);

                        if (!passed)
                                say("%s gives a wrong answer on %s%s", wide_cipher_name(cipher),
                                    backend->name, aes_note(backend));
                        count(&test->backends[i], passed);
                }
        }
        run_text(test, "built-in vectors", vector_builtin_text, strlen(vector_builtin_text));
}

static bool report(const struct selftest *test)
{
        const struct backend *backend;
        bool all_passed = !test->bad_input;

        for (size_t i = 0; (backend = backend_at(i)); i++) {
                const struct tally *tally = &test->backends[i];

                if (tally->passed + tally->failed > 0)
                        printf("%s%s: %zu passed, %zu failed\n", backend->name, aes_note(backend),
                               tally->passed, tally->failed);
                all_passed &= tally->failed == 0;
        }
        for (const struct backend_tier *tier = backend_tiers; tier->name; tier++)
                if (!tier->supported() && !test->bad_input)
                        printf("%s: skipped, because this CPU cannot run it\n", tier->name);
        return all_passed;
}

int cmd_selftest(const struct arguments *arguments)
{
        struct selftest test = { 0 };

        if (arguments->operand_count == 0)
                run_builtin(&test);
        for (int i = 0; i < arguments->operand_count; i++)
                run_file(&test, arguments->operands[i]);
        return report(&test) ? EXIT_DONE : EXIT_FAILED;
}
