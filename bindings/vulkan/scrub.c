#include "bindings/vulkan/scrub.h"

#include "bindings/vulkan/commands.h"
#include "bindings/vulkan/kernel.h"
#include "bindings/vulkan/memory.h"

/* Every device binds twice PIECE_BYTES, at any multiple of ALIGNMENT. */
enum { PIECE_BYTES = 64 << 20, ALIGNMENT = 256, WORD = 4, MOST_PIECES = 64 };

/* lavapipe ends a loop after 65,535 turns, and a card wants many threads. */
enum { WORDS_PER_GROUP = 64 * 64 };

/* The hash is scrub_hash. */
static const char shader[] =
    "#version 450\n"
    "layout(local_size_x = 64) in;\n"
    "layout(binding = 0) buffer Data { uint words[]; };\n"
    "layout(binding = 1) buffer Answers { uint answers[]; };\n"
    "layout(binding = 2) buffer Keep { uint keep[]; };\n"
    "layout(push_constant) uniform Options {\n"
    "    uint skip, position, salt, mark, rewrite, slot, poisons, keep_skip;\n"
    "};\n"
    "void main() {\n"
    "    uint count = words.length() - skip, first = gl_WorkGroupID.x * 4096u;\n"
    "    uint digest = 0u, marked = 0u, not_first = 0u, end = 0u;\n"
    "    for (uint i = first + gl_LocalInvocationID.x; i < min(first + 4096u, count); i += 64u) {\n"
    "        uint word = words[skip + i], x = (word ^ salt) * 0x7FEB352Du;\n"
    "        x = (x ^ (x >> 15) ^ (position + i) * 0x9E3779B9u) * 0x846CA68Bu;\n"
    "        x = (x ^ (x >> 16)) * 0x85EBCA6Bu;\n"
    "        digest += x ^ (x >> 13);\n"
    "        if (rewrite != 0u)\n"
    "            words[skip + i] = word * rewrite;\n"
    "        if (poisons != 0u)\n"
    "            words[skip + i] = mark ^ (mark ^ word) & keep[keep_skip + i];\n"
    "        marked += uint(word == mark);\n"
    "        not_first = max(not_first, word == mark ? ~i : 0u);\n"
    "        end = word == mark ? i + 1u : end;\n"
    "    }\n"
    "    atomicAdd(answers[4u * slot], digest);\n"
    "    if (marked != 0u) {\n"
    "        atomicAdd(answers[4u * slot + 1u], marked);\n"
    "        atomicMax(answers[4u * slot + 2u], not_first);\n"
    "        atomicMax(answers[4u * slot + 3u], end);\n"
    "    }\n"
    "}";

typedef struct {
    uint32_t digest, marked, not_first, end;
} Answer;

/* The pieces whose answers have not been fetched. */
typedef struct {
    unsigned salt;
    uint32_t count;
    Scrubbed *into[MOST_PIECES];
    Bits positions[MOST_PIECES];
} Pending;

static Status prepare(Device *vulkan) {
    Source source = {
        .is_builtin = true,
        .language = "glsl",
        .file = {.name = "the scrub's shader", .text = shader, .size = sizeof shader - 1}};
    if (!vulkan->scrub_module)
        TRY(vulkan_compile(vulkan, &source, &vulkan->scrub_module));
    if (!vulkan->scrub_answers.handle)
        TRY(vulkan_alloc(vulkan, PLACE_DEVICE, MOST_PIECES * sizeof(Answer),
                         &vulkan->scrub_answers));
    return STATUS_OK;
}

static Status fetch(Device *vulkan, Pending *pending) {
    Answer fetched[MOST_PIECES];
    if (pending->count == 0)
        return commands_wait(vulkan);
    TRY(vulkan_copy(vulkan, (Memory){PLACE_HOST, fetched, 0, sizeof fetched}, vulkan->scrub_answers,
                    NULL));
    for (uint32_t i = 0; i < pending->count; i++) {
        Answer answer = fetched[i];
        Scrubbed part = {answer.digest, answer.marked, ~(Bits)(uint32_t)~answer.not_first,
                         answer.end};
        scrubbed_add(pending->into[i], part, pending->positions[i]);
    }
    pending->count = 0;
    return STATUS_OK;
}

/* A piece of the memory, and as many bytes before it as make its start one that can be bound. */
static Memory bound_piece(Memory memory, size_t done, size_t bytes) {
    size_t offset = memory.offset + done, lead = offset % ALIGNMENT;
    return (Memory){PLACE_DEVICE, memory.handle, offset - lead, lead + bytes};
}

static Status dispatch(Device *vulkan, const ScrubRange *range, size_t done,
                       const Pending *pending) {
    enum { BUFFERS = 3 };
    size_t left = range->memory.bytes - done, bytes = left < PIECE_BYTES ? left : PIECE_BYTES;
    Memory words = bound_piece(range->memory, done, bytes);
    Memory keep = range->keep.bytes ? bound_piece(range->keep, done, bytes) : vulkan->scrub_answers;
    uint32_t options[] = {
        (uint32_t)((words.bytes - bytes) / WORD),
        (uint32_t)(done / WORD),
        pending->salt,
        range->mark * 0x01010101U,
        range->action == SCRUB_REWRITE,
        pending->count,
        range->action == SCRUB_POISON,
        (uint32_t)((keep.bytes - bytes) / WORD),
    };
    Argument arguments[BUFFERS + sizeof options / WORD] = {
        {.memory = words}, {.memory = vulkan->scrub_answers}, {.memory = keep}};
    for (size_t i = 0; i < sizeof options / WORD; i++)
        arguments[BUFFERS + i] = (Argument){.value = &options[i], .size = WORD};
    uint32_t groups = (uint32_t)((bytes / WORD + WORDS_PER_GROUP - 1) / WORDS_PER_GROUP);
    LaunchShape shape = {.grid = {groups, 1, 1}, .arguments = arguments};
    Launch *launch = NULL;
    TRY(vulkan_prepare(vulkan, vulkan_kernel(vulkan->scrub_module, 0), &shape, &launch));
    Status status = vulkan_enqueue(vulkan, launch, NULL);
    vulkan_discard(vulkan, launch);
    return status;
}

static Status scrub_range(Device *vulkan, const ScrubRange *range, Pending *pending,
                          Scrubbed *found) {
    *found = (Scrubbed){0};
    if (range->action == SCRUB_POISON && !range->keep.bytes)
        return vulkan_memset(vulkan, range->memory, range->mark, NULL);
    for (size_t done = 0; done < range->memory.bytes; done += PIECE_BYTES) {
        if (pending->count == MOST_PIECES)
            TRY(fetch(vulkan, pending));
        if (pending->count == 0)
            TRY(vulkan_memset(vulkan, vulkan->scrub_answers, 0, NULL));
        TRY(dispatch(vulkan, range, done, pending));
        pending->into[pending->count] = found;
        pending->positions[pending->count++] = done / WORD;
    }
    return STATUS_OK;
}

Status vulkan_scrub(Device *vulkan, const ScrubRange *ranges, size_t count, unsigned salt,
                    Scrubbed *found) {
    Pending pending = {.salt = salt};
    Status status = prepare(vulkan);
    commands_defer(vulkan, true);
    for (size_t i = 0; i < count && status == STATUS_OK; i++)
        status = scrub_range(vulkan, &ranges[i], &pending, &found[i]);
    commands_defer(vulkan, false);
    return status == STATUS_OK ? fetch(vulkan, &pending) : status;
}

void vulkan_scrub_close(Device *vulkan) {
    if (vulkan->scrub_module)
        vulkan_unload(vulkan, vulkan->scrub_module);
    if (vulkan->scrub_answers.handle)
        vulkan_free(vulkan, vulkan->scrub_answers);
}
