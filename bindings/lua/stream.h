/* The optional stream that launches, fills and copies take. Only an API with queues makes one. */
#ifndef GPUBENCH_STREAM_H
#define GPUBENCH_STREAM_H

#include "bindings/lua/scope.h"

#define STREAM_CLASS_NAME "stream"

typedef struct {
    Resource resource;
    Queue *queue; /* NULL for whichever is current */
} Stream;

/* The queue of the stream at `index`, or NULL, the current one, for nil. */
static inline Queue *stream_optional(lua_State *L, int index, const Backend *backend) {
    if (lua_isnoneornil(L, index))
        return NULL;
    Stream *stream = resource_test(L, index, NULL);
    if (!stream || strcmp(stream->resource.class->name, STREAM_CLASS_NAME) != 0)
        raise_error(L, "expected a stream, not %s", value_text(L, index));
    if (stream->resource.backend != backend)
        raise_error(L, "a %s stream cannot take %s work", stream->resource.backend->name,
                    backend ? backend->name : "the host's");
    raise_unless_ok(L, resource_usable(&stream->resource));
    activity_keep(L, index);
    return stream->queue;
}

#endif
