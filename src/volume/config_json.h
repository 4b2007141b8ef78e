/* The configuration as JSON values, for its parser and for `xoofs info`. */
#ifndef VOLUME_CONFIG_JSON_H
#define VOLUME_CONFIG_JSON_H

#include <jansson.h>

#include "volume/config.h"

/* Hashes the canonical text. key may be NULL. Returns false if memory ran out. */
bool json_hash(uint8_t hash[CONFIG_HASH_SIZE], const json_t *value, const uint8_t *key);

/* These return NULL or false if memory ran out. */
bool json_add_settings(json_t *object, const struct settings *settings);
json_t *json_of_slots(const struct slot_list *slots, bool with_keys);

#endif
