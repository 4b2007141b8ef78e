#include <stdio.h>
#include <string.h>

#include "cli/bench_subjects.h"
#include "cli/commands.h"
#include "cli/message.h"

#define SECONDS_PER_FIGURE 0.04
#define DEFAULT_SECTOR_SIZE 4096
#define STREAM_SIZE 16384

/* Three sizes, lone and batched, in two directions. */
#define MAX_FIGURES (MAX_BENCH_SUBJECTS * 12)

/* The figures of one subject and size stand together. */
struct bench {
        struct speed_trial trials[MAX_FIGURES];
        const struct bench_subject *subjects[MAX_FIGURES];
        size_t count;
};

static void add_size(struct bench *bench, const struct bench_subject *subject, size_t size)
{
        for (int lone = !subject->batches; lone <= 1; lone++) {
                for (int decrypt = 0; decrypt <= (int)subject->decrypts; decrypt++) {
                        bench->subjects[bench->count] = subject;
                        bench->trials[bench->count++] = (struct speed_trial){
                                .run = subject->run,
                                .context = subject->context,
                                .size = size,
                                .count = lone ? 1 : SPEED_BATCH_BYTES / size,
                                .decrypt = decrypt,
                        };
                }
        }
}

static void add_subject(struct bench *bench, const struct bench_subject *subject)
{
        add_size(bench, subject, 512);
        add_size(bench, subject, DEFAULT_SECTOR_SIZE);
        if (subject->streams)
                add_size(bench, subject, STREAM_SIZE);
}

static void print_json(const struct bench *bench)
{
        puts("[");
        for (size_t i = 0; i < bench->count; i++) {
                const struct speed_trial *trial = &bench->trials[i];
                /* As integers, because a locale may write the decimal point as a comma. */
                unsigned long hundredths = (unsigned long)(trial->mb_per_s * 100);

                printf("  {\"cipher\": \"%s\", \"backend\": \"%s\", \"sector_size\": %zu, "
                       "\"batch\": %zu, \"direction\": \"%s\", \"mb_per_s\": %lu.%02lu}%s\n",
                       bench->subjects[i]->name, bench->subjects[i]->backend, trial->size,
                       trial->count, trial->decrypt ? "decrypt" : "encrypt", hundredths / 100,
                       hundredths % 100, i + 1 < bench->count ? "," : "");
        }
        puts("]");
}

/* Prints the row that starts at figure `first`, and returns where the next starts. */
static size_t print_row(const struct bench *bench, size_t first)
{
        const struct bench_subject *subject = bench->subjects[first];
        size_t size = bench->trials[first].size;
        double columns[4] = { 0 };
        size_t i = first;

        for (; i < bench->count && bench->subjects[i] == subject && bench->trials[i].size == size;
             i++) {
                const struct speed_trial *trial = &bench->trials[i];

                columns[2 * (trial->count == 1) + trial->decrypt] = trial->mb_per_s;
        }
        printf("%-14s %-9s %6zu", subject->name, subject->backend, size);
        for (size_t column = 0; column < 4; column++) {
                if (columns[column] > 0)
                        printf(" %9.*f", columns[column] < 100, columns[column]);
                else
                        printf(" %9s", "-");
        }
        putchar('\n');
        return i;
}

static void print_table(const struct bench *bench)
{
        printf("%-31s %19s %19s\n", "MB/s on one core", "128 KiB per call", "one sector per call");
        printf("%-14s %-9s %6s %9s %9s %9s %9s\n", "cipher", "back end", "sector", "encrypt",
               "decrypt", "encrypt", "decrypt");
        for (size_t i = 0; i < bench->count;)
                i = print_row(bench, i);
}

static void print_fastest(const struct bench *bench)
{
        const char *fastest = NULL;
        double best = 0;

        for (size_t i = 0; i < bench->count; i++) {
                const struct speed_trial *trial = &bench->trials[i];
                enum wide_cipher cipher;

                if (wide_cipher_find(bench->subjects[i]->name, &cipher) &&
                    cipher < WIDE_VOLUME_CIPHERS && trial->size == DEFAULT_SECTOR_SIZE &&
                    trial->count > 1 && trial->mb_per_s > best) {
                        fastest = wide_cipher_name(cipher);
                        best = trial->mb_per_s;
                }
        }
        if (fastest)
                printf("\nThe fastest cipher for a volume on this machine is %s.\n", fastest);
}

static int refuse_cipher(const char *name, const struct bench_subject *subjects, size_t count)
{
        char names[MAX_BENCH_SUBJECTS * 20] = "";
        int used = 0;

        for (size_t i = 0; i < count; i++)
                used += snprintf(names + used, sizeof(names) - (size_t)used, "%s%s",
                                 i > 0 ? ", " : "", subjects[i].name);
        say("unknown cipher '%s'", name);
        hint("choose from %s", names);
        return EXIT_USAGE;
}

static int run_bench(const struct arguments *arguments, const struct bench_subject *subjects,
                     size_t count)
{
        struct bench bench = { .count = 0 };

        for (size_t i = 0; i < count; i++) {
                const struct bench_subject *subject = &subjects[i];

                if (arguments->cipher ? strcmp(arguments->cipher, subject->name) == 0
                                      : subject->usual || arguments->all)
                        add_subject(&bench, subject);
        }
        if (arguments->cipher && bench.count == 0)
                return refuse_cipher(arguments->cipher, subjects, count);

        speed_measure(bench.trials, bench.count, SECONDS_PER_FIGURE);
        if (arguments->json) {
                print_json(&bench);
                return EXIT_DONE;
        }
        print_table(&bench);
        if (!arguments->cipher)
                print_fastest(&bench);
        return EXIT_DONE;
}

int cmd_bench(const struct arguments *arguments)
{
        struct bench_subject subjects[MAX_BENCH_SUBJECTS];
        int code = run_bench(arguments, subjects, bench_subjects_open(subjects));

        bench_subjects_close();
        return code;
}
