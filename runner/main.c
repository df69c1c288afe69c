#include "runner/runner.h"

#include <stddef.h>

int main(int argc, char **argv) {
    return runner_main("main", argc, argv, NULL);
}
