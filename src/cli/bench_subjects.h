/* What `xoofs bench` can time. */
#ifndef CLI_BENCH_SUBJECTS_H
#define CLI_BENCH_SUBJECTS_H

#include "cli/speed.h"

#define MAX_BENCH_SUBJECTS 20

struct bench_subject {
        const char *name;
        const char *backend; /* ours, or "openssl" */
        bool usual;          /* shown without --all */
        bool batches;        /* takes many pieces in a call */
        bool decrypts;
        bool streams; /* also timed on 16 KiB, where its cost per call no longer shows */
        void (*run)(const struct speed_trial *trial, uint8_t *data);
        void *context;
};

/* Fills in the subjects, keys included, and returns their count. Not thread-safe. */
size_t bench_subjects_open(struct bench_subject subjects[MAX_BENCH_SUBJECTS]);
void bench_subjects_close(void);

#endif
