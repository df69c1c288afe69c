/* Marks the time that a case spends on a build or an import. That is paid once for many cases, and
 * so has a limit of its own in place of the case's. */
#ifndef GPUBENCH_PREPARING_H
#define GPUBENCH_PREPARING_H

/* From any thread. They nest, and only the outermost pair counts. `what` is for the progress line,
 * as in "building sort.cu". */
void preparing_begin(const char *what);
void preparing_end(void);

/* `listener` is given `what`, and NULL at the end. It is never called twice at once. */
void preparing_listen(void (*listener)(const char *what));

#endif
