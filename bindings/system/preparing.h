/* Marks the time that a case spends on a build or an import. Many cases share that cost, so it has
 * its own time limit, and does not count against the case's. */
#ifndef GPUBENCH_PREPARING_H
#define GPUBENCH_PREPARING_H

/* From any thread. They nest, and only the outermost pair counts. `what` is for the progress line,
 * as in "building sort.cu". */
void preparing_begin(const char *what);
void preparing_end(void);

/* `listener` is given `what`, and NULL at the end. It is never called twice at once. */
void preparing_listen(void (*listener)(const char *what));

#endif
