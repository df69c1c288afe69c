/* The module gpubench.json. */
#include "bindings/lua/json/json.h"
