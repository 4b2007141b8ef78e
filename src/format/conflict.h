/* The names under which conflict copies show. No I/O. */
#ifndef FORMAT_CONFLICT_H
#define FORMAT_CONFLICT_H

#include "format/name.h"

#define CONFLICT_LABEL "conflict copy"
#define LEFT_BEHIND_LABEL "left behind"

/* Gives "STEM (LABEL NUMBER).EXTENSION", with the stem cut to fit. The number 1 is left out. */
void conflict_label(char shown[NAME_MAX + 1], const char *name, const char *label, unsigned number);

/* Takes the last "(conflict copy NUMBER)" out of a name. Returns false if it has none. */
bool conflict_unlabel(char bare[NAME_MAX + 1], const char *name);

/* Takes a backing name that stands for name, with or without a sync tool's marker. Gives the name
 * with that marker before its extension. The first front bytes of entry are the marker's too, and
 * are put in brackets. */
void conflict_mark(char shown[NAME_MAX + 1], const char *name, const char *entry, size_t front,
                   const struct settings *settings);

#endif
