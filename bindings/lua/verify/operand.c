#include "bindings/lua/verify/operand.h"

#include "bindings/lua/buffer/buffer.h"
#include "bindings/lua/facts.h"

static bool has_result(lua_State *L, const Resource *resource) {
    return resource->class->call && lua_getfield(L, 1, "result") == LUA_TFUNCTION;
}

static void describe_extent(const Buffer *buffer, Facts *facts) {
    Memory memory = buffer->memory;
    bool has_address = !buffer_on_device(buffer) || buffer->resource.backend->has_addresses;
    uintptr_t first = has_address ? (uintptr_t)memory_address(memory) : memory.offset;
    facts_integer(facts, "space", has_address ? 0 : (long long)(uintptr_t)memory.handle);
    facts_integer(facts, "first", (long long)first);
    facts_integer(facts, "bytes", (long long)memory.bytes);
}

int operand_describe(lua_State *L) {
    Resource *resource = resource_test(L, 1, NULL);
    const Buffer *buffer = resource_test(L, 1, &buffer_class);
    if (!buffer && !(resource && has_result(L, resource)))
        return 0;
    Facts facts = {0};
    if (resource_usable(resource) != STATUS_OK)
        facts_text(&facts, "problem", "%s", status_message());
    if (buffer)
        describe_extent(buffer, &facts);
    facts_push(L, &facts);
    return 1;
}
