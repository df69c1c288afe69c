#include "bindings/base/tensor/guard.h"

#include <stdio.h>
#include <stdlib.h>

/* A buffer stays aligned as its allocation is: a driver gives a small one 512 bytes, and starts a
 * large one on a large page. */
enum { SMALL_GUARD = 512, PAGE = 4096, LARGE_PAGE = 2 << 20 };

/* Later buffers go without, so that a script which fills the card with pieces still fits. */
#define MOST_ROOM ((size_t)256 << 20)

/* Neighbours differ, or a copy that runs past both its ends would not show. As a float of any
 * width these bytes are a moderate number, which arithmetic in place changes. */
enum { FIRST_MARK = 0x38, MARKS = 11 };

enum { FRONT, BACK, ENDS };

struct Guard {
    Region inside;
    GuardRoom room; /* as much is watched before the buffer as after it */
    unsigned char first_mark, mark;
    Scrubbed found[ENDS];
    Guard *next, **link;
    char name[];
};

static struct {
    bool on;
    unsigned made;
    size_t room;
    Guard *all;
    Status kept; /* from a buffer that is gone */
    char message[1024];
} guards;

void guards_switch(bool on) {
    guards.on = on;
    guards.made = 0;
    guards.kept = STATUS_OK;
}

GuardRoom guard_room(Place place, size_t bytes) {
    if (!guards.on || guards.room >= MOST_ROOM)
        return (GuardRoom){0, 0};
    if (bytes < PAGE)
        return (GuardRoom){SMALL_GUARD, SMALL_GUARD};
    return (GuardRoom){place == PLACE_DEVICE && bytes >= LARGE_PAGE ? LARGE_PAGE : PAGE, PAGE};
}

static Region end_of(const Guard *guard, int end) {
    Region inside = guard->inside;
    size_t width = guard->room.after;
    inside.memory.offset -= width;
    return region_part(inside, end == FRONT ? 0 : width + inside.memory.bytes, width);
}

Status guard_set(Region inside, GuardRoom room, const char *name, Guard **guard) {
    Guard *made = malloc(sizeof *made + strlen(name) + 1);
    if (!made)
        return status_no_memory();
    unsigned char mark = (unsigned char)(FIRST_MARK + guards.made++ % MARKS);
    *made = (Guard){.inside = inside, .room = room, .first_mark = mark, .mark = mark};
    memcpy(made->name, name, strlen(name) + 1);
    Status status = region_set(end_of(made, FRONT), mark);
    if (status == STATUS_OK)
        status = region_set(end_of(made, BACK), mark);
    if (status != STATUS_OK) {
        free(made);
        return status;
    }
    made->next = guards.all;
    made->link = &guards.all;
    if (made->next)
        made->next->link = &made->next;
    guards.room += room.before + room.after;
    *guard = guards.all = made;
    return STATUS_OK;
}

static void add_ends(Scrubber *scrubber, Guard *guard) {
    for (int end = 0; end < ENDS; end++)
        scrubber_add(scrubber, end_of(guard, end), SCRUB_READ, guard->mark, &guard->found[end]);
}

static Status describe_breach(const Guard *guard, int end) {
    unsigned char bytes[PAGE];
    TRY(region_copy(region_on_host(bytes, guard->room.after), end_of(guard, end)));
    size_t width = guard->room.after, reach = width;
    while (reach > 1 && bytes[end == FRONT ? width - reach : reach - 1] == guard->mark)
        reach--;
    return status_failed("%s was overrun: a write reached %zu byte%s%s %s", guard->name, reach,
                         reach == 1 ? "" : "s", reach == width ? " or more" : "",
                         end == FRONT ? "before its start" : "past its end");
}

static Status judge(const Guard *guard) {
    for (int end = 0; end < ENDS; end++) {
        if (guard->found[end].marked != guard->room.after)
            return describe_breach(guard, end);
    }
    return STATUS_OK;
}

static Status inspect_one(Guard *guard) {
    Scrubber scrubber = {0};
    if (guard->inside.backend)
        TRY(guard->inside.backend->wait(guard->inside.backend->state));
    add_ends(&scrubber, guard);
    TRY(scrubber_finish(&scrubber));
    return judge(guard);
}

void guard_remove(Guard *guard, bool inspect) {
    if (inspect && guards.on && guards.kept == STATUS_OK) {
        guards.kept = inspect_one(guard);
        if (guards.kept != STATUS_OK)
            snprintf(guards.message, sizeof guards.message, "%s", status_message());
    }
    guards.room -= guard->room.before + guard->room.after;
    *guard->link = guard->next;
    if (guard->next)
        guard->next->link = guard->link;
    free(guard);
}

Status guards_inspect(void) {
    if (guards.kept != STATUS_OK) {
        status_set("%s", guards.message);
        return guards.kept;
    }
    Scrubber scrubber = {0};
    for (Guard *guard = guards.all; guard; guard = guard->next)
        add_ends(&scrubber, guard);
    TRY(scrubber_finish(&scrubber));
    for (const Guard *guard = guards.all; guard; guard = guard->next)
        TRY(judge(guard));
    return STATUS_OK;
}

size_t guards_count(void) {
    size_t count = 0;
    for (const Guard *guard = guards.all; guard; guard = guard->next)
        count++;
    return count;
}

Status guards_change(size_t which, unsigned char byte) {
    TRY(guards_inspect());
    Scrubber scrubber = {0};
    size_t position = 0;
    for (Guard *guard = guards.all; guard; guard = guard->next, position++) {
        unsigned char mark = which == GUARDS_ALL || which == position ? byte : guard->first_mark;
        for (int end = 0; end < ENDS && mark != guard->mark; end++)
            scrubber_poison(&scrubber, end_of(guard, end), mark, (Region){0});
        guard->mark = mark;
    }
    return scrubber_finish(&scrubber);
}

const char *guards_name(size_t which) {
    const Guard *guard = guards.all;
    for (; guard && which > 0; which--)
        guard = guard->next;
    return guard ? guard->name : "a buffer";
}
