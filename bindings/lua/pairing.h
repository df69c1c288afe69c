/* Gives one card one index under every API. The first API numbers the cards that it sees. A device
 * of a later API takes the index of the card with its UUID, and those without such a card follow.
 */
#ifndef GPUBENCH_PAIRING_H
#define GPUBENCH_PAIRING_H

#include "bindings/base/backend.h"

/* The shared index of the back end's own `native`-th device. */
Status pairing_shared_index(const Backend *backend, int native, int *index);

/* The reverse. Unavailable where the back end cannot reach the device of that index. */
Status pairing_native_index(const Backend *backend, int index, int *native);

#endif
