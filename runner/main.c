#include "runner/command.h"

#include <stddef.h>

int main(int argc, char **argv) {
    return command_main("main", argc, argv, NULL);
}
