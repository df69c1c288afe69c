/* Makes the folders that a new file needs. */
#ifndef GPUBENCH_FOLDERS_H
#define GPUBENCH_FOLDERS_H

#include <stddef.h>

/* Makes each missing folder of `path`, for this user alone. The first `known` bytes name a folder
 * that exists. A failure shows when the file is opened. `path` is as it was afterwards. */
void folders_make_above(char *path, size_t known);

#endif
