/* An architecture without kernels of its own runs the portable ones. */
#include "crypto/backend.h"

const struct backend_tier backend_tiers[] = { { NULL, NULL, NULL } };
