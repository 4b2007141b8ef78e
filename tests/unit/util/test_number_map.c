#include "util/number_map.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>

#include <cmocka.h>

#define KEYS 200
#define STEPS 20000

static bool is_out_of_memory;

void *__real_malloc(size_t size);
void *__wrap_malloc(size_t size);

void *__wrap_malloc(size_t size)
{
        return is_out_of_memory ? NULL : __real_malloc(size);
}

static uint64_t next_random(void)
{
        static uint64_t state = 1;
        state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
        return state ^ state >> 29;
}

/* Half of the keys lie at the bottom of the range, and half at its top. */
static uint64_t key_at(size_t index)
{
        return (uint64_t)index - KEYS / 2;
}

/* The spread of the values changes as the steps go, so that chunks take on every width. */
static uint64_t value_at(size_t step)
{
        unsigned bits = step / 300 % 64;
        return next_random() % 4 ? UINT64_MAX - (next_random() >> 1 >> bits) * 2 : 0;
}

static void assert_holds(struct number_map *map, const uint64_t model[KEYS])
{
        for (size_t i = 0; i < KEYS; i++)
                assert_int_equal(number_map_get(map, key_at(i)), model[i]);
}

static void each_key_gives_what_was_last_put(void **state)
{
        struct number_map map = { 0 };
        uint64_t model[KEYS] = { 0 };
        (void)state;
        for (size_t step = 0; step < STEPS; step++) {
                size_t index = next_random() % KEYS;
                model[index] = value_at(step);
                assert_int_equal(number_map_put(&map, key_at(index), model[index]), 0);
                assert_holds(&map, model);
        }
        number_map_clear(&map);
        assert_holds(&map, (uint64_t[KEYS]){ 0 });
}

static void without_memory_a_put_changes_nothing_and_an_undo_still_works(void **state)
{
        struct number_map map = { 0 };
        uint64_t model[KEYS] = { 0 };
        size_t refusals = 0;
        (void)state;
        for (size_t step = 0; step < STEPS; step++) {
                size_t index = next_random() % KEYS;
                uint64_t key = key_at(index), value = value_at(step);
                assert_int_equal(number_map_put(&map, key, value), 0);
                is_out_of_memory = true;
                int undone = number_map_put(&map, key, model[index]);
                value = value_at(step);
                int err = number_map_put(&map, key, value);
                is_out_of_memory = false;
                assert_int_equal(undone, 0);
                refusals += err == -ENOMEM;
                model[index] = err ? model[index] : value;
                assert_holds(&map, model);
        }
        assert_true(refusals > 0);
        number_map_clear(&map);
}

int main(void)
{
        const struct CMUnitTest tests[] = {
                cmocka_unit_test(each_key_gives_what_was_last_put),
                cmocka_unit_test(without_memory_a_put_changes_nothing_and_an_undo_still_works),
        };
        return cmocka_run_group_tests(tests, NULL, NULL);
}
