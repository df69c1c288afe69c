/* How plain C reports a failure: it returns a status and leaves a message for its thread. */
#ifndef GPUBENCH_STATUS_H
#define GPUBENCH_STATUS_H

typedef enum {
    STATUS_OK,
    STATUS_UNAVAILABLE, /* the machine lacks a device, library or feature: skip the case */
    STATUS_FAILED,      /* this case fails; the device is still usable */
    STATUS_FATAL,       /* the device is lost to this process: replace the worker */
} Status;

/* Sets the message. The arguments may include status_message() itself. */
void status_set(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The last message set on this thread; valid until the next one. */
const char *status_message(void);

/* Frees the message. A thread that may have set one calls this before it ends. */
void status_clear(void);

#define status_unavailable(...) (status_set(__VA_ARGS__), STATUS_UNAVAILABLE)
#define status_failed(...) (status_set(__VA_ARGS__), STATUS_FAILED)
#define status_fatal(...) (status_set(__VA_ARGS__), STATUS_FATAL)
#define status_no_memory() status_failed("out of host memory")

#define TRY(call)                                                                                  \
    do {                                                                                           \
        Status tried = (call);                                                                     \
        if (tried != STATUS_OK)                                                                    \
            return tried;                                                                          \
    } while (0)

#endif
