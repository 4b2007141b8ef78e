/* Runs a record of known answers through its algorithm. */
#ifndef CLI_VECTOR_CHECK_H
#define CLI_VECTOR_CHECK_H

#include "cli/vector_file.h"
#include "crypto/backend.h"

enum verdict {
        VECTOR_PASSED,
        VECTOR_MISMATCH, /* another back end may fare differently */
        VECTOR_UNUSABLE, /* an unknown algorithm, or fields that do not suit it */
};

#define VECTOR_REASON_SIZE 128

/* Takes any record that vector_read() gives. Unless it passes, `reason` says why. */
enum verdict vector_check(const struct vector_record *record, const struct backend *backend,
                          char reason[VECTOR_REASON_SIZE]);

/* One record for each algorithm that wide_self_test() does not cover. */
extern const char vector_builtin_text[];

#endif
