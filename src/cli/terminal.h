/* Asking the user, on the controlling terminal, wherever the standard streams lead. */
#ifndef CLI_TERMINAL_H
#define CLI_TERMINAL_H

#include "volume/secret.h"

/* Reads a line without echo into an empty secret. Returns 0 or a negative errno: -ENXIO, at once,
 * if there is no terminal. A signal finds the terminal as it was. Not for use beside threads. */
int terminal_read_secret(struct secret *secret, const char *prompt);

/* Adds " [y/N] " to the question. Returns 1 for yes, 0 for no, or -ENXIO without a terminal. */
int terminal_confirm(const char *question);

#endif
