#ifndef CONSTANTS_H
#define CONSTANTS_H
#define FACTOR 2
#endif
