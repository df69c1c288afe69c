#include "bindings/cuda/dry/dry_card.h"

DryCard dry_card;

const Architecture *dry_architecture(void) {
    enum { ROOMIEST = 100 };
    const Architecture *own = architecture_find(dry_card.cc);
    return own ? own : architecture_find(ROOMIEST);
}
