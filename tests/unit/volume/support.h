/* What the tests of src/volume share. */
#ifndef TESTS_VOLUME_SUPPORT_H
#define TESTS_VOLUME_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "volume/volume.h"

/* A test whose state is the path of an empty folder. */
#define test_in_folder(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

int make_folder(void **state);
int remove_folder(void **state);

/* Borrows the text, so it is not to be cleared. */
struct secret secret_of(const char *text);

struct slot_request cheap_slot(const char *label, const struct secret *secret);

#endif
