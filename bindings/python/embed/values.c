#include "bindings/python/embed/values.h"

#include "bindings/cuda/device/device.h"
#include "bindings/lua/buffer/buffer.h"
#include "bindings/lua/element.h"
#include "bindings/lua/foreign/foreign.h"
#include "bindings/lua/pointer.h"
#include "bindings/python/dlpack.h"
#include "bindings/python/embed/interpreter.h"

void handle_release(Resource *resource) {
    interpreter_drop(((Handle *)resource)->object);
}

void reference_release(void *block) {
    interpreter_drop(((Reference *)block)->object);
}

static const ResourceClass object_class = {
    .name = "Python object", .size = sizeof(Handle), .release = handle_release};

/* A table in the registry, with weak keys: from the Lua table of a Python container to a Handle of
 * its Form, which is what ../values.py needs to make the same kind of container again. */
#define FORMS "gpubench.forms"

static void push_forms(lua_State *L) {
    if (luaL_getsubtable(L, LUA_REGISTRYINDEX, FORMS))
        return;
    lua_newtable(L);
    lua_pushliteral(L, "k");
    lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, -2);
}

static int refuse_stand_in(lua_State *L) {
    raise_status(L, status_unavailable("setup uses a Python result, and check calls no function"));
}

static const luaL_Reg stand_in_metamethods[] = {
    {"__index", refuse_stand_in}, {"__len", refuse_stand_in},    {"__add", refuse_stand_in},
    {"__sub", refuse_stand_in},   {"__mul", refuse_stand_in},    {"__div", refuse_stand_in},
    {"__idiv", refuse_stand_in},  {"__mod", refuse_stand_in},    {"__lt", refuse_stand_in},
    {"__le", refuse_stand_in},    {"__concat", refuse_stand_in}, {NULL, NULL}};

static const ResourceClass stand_in_class = {.name = "Python result, which check does not compute",
                                             .size = sizeof(Resource),
                                             .metamethods = stand_in_metamethods};

void values_push_stand_in(lua_State *L) {
    resource_open(resource_new(L, &stand_in_class, NULL));
}

/* ---- To Python. Nothing here raises: a value that cannot go is sent as a refusal. ---- */

static PyObject *pack(lua_State *L, int index);

static PyObject *pack_refusal(const char *what) {
    return PY(_BuildValue)("(ss)", "refused", what);
}

static PyObject *pack_buffer(const Buffer *buffer) {
    bool on_device = buffer_on_device(buffer);
    if (on_device && buffer->resource.backend != &cuda_backend)
        return pack_refusal("a buffer on a device other than CUDA's; pass its :download()");
    if (!buffer->storage)
        return pack_refusal("a module's global, which ends with its module; copy it to a buffer");
    Shape shape = buffer_shape(buffer);
    int64_t strides[SHAPE_MOST_AXES];
    for (int axis = 0; axis < shape.rank; axis++)
        strides[axis] = shape_stride(&shape, axis);
    unsigned long long address = (uintptr_t)memory_address(buffer_from_origin(buffer));
    Lender lender = storage_lender(buffer->storage);
    bool is_pythons = buffer->owns_memory && lender.release == interpreter_drop;
    PyObject *owner = is_pythons ? PY(_BuildValue)("O", lender.context) : PY(_BuildValue)("");
    return PY(_BuildValue)("(sNNKNsNNN)", "buffer", owner, dlpack_hold(buffer->storage), address,
                           PY(Bool_FromLong)(on_device), element_name(buffer->element),
                           dlpack_extents(shape.extents, shape.rank),
                           dlpack_extents(strides, shape.rank),
                           PY(Bool_FromLong)(buffer->is_read_only));
}

static PyObject *pack_resource(lua_State *L, int index) {
    const Resource *resource = resource_test(L, index, NULL);
    const Stream *stream = foreign_test_stream(L, index);
    const Reference *function = foreign_test_function(L, index, reference_release);
    if (!resource)
        return PY(_BuildValue)("(ss)", "unfit", luaL_typename(L, index));
    if (resource->class == &buffer_class)
        return pack_buffer((const Buffer *)resource);
    if (resource->class == &pointer_class)
        return PY(_BuildValue)("K", (unsigned long long)((const Pointer *)resource)->address);
    if (resource->class == &object_class)
        return PY(_BuildValue)("(sO)", "object", ((const Handle *)resource)->object);
    if (function)
        return PY(_BuildValue)("(sO)", "function", function->object);
    if (resource->class == &stand_in_class)
        return PY(_BuildValue)("");
    if (stream && stream->queue)
        return PY(_BuildValue)("n", (ssize_t)foreign_stream_handle(stream, NULL));
    if (stream)
        return PY(_BuildValue)("(s)", "stream");
    return PY(_BuildValue)("(ss)", "unfit", resource->class->name);
}

static PyObject *pack_form(lua_State *L, int table) {
    int top = lua_gettop(L);
    if (lua_getfield(L, LUA_REGISTRYINDEX, FORMS) == LUA_TTABLE) {
        lua_pushvalue(L, table);
        lua_rawget(L, -2);
    }
    const Handle *form = resource_test(L, -1, &object_class);
    lua_settop(L, top);
    bool is_there = form && form->resource.state == RESOURCE_OPEN;
    return is_there ? PY(_BuildValue)("O", form->object) : PY(_BuildValue)("");
}

static PyObject *pack_table(lua_State *L, int index) {
    if (!lua_checkstack(L, LUA_MINSTACK))
        return PY(Err_NoMemory)();
    ssize_t count = 0;
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1))
        count += 2;
    PyObject *items = PY(Tuple_New)(count);
    if (!items)
        return NULL;
    ssize_t next = 0;
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        PY(Tuple_SetItem)
        (items, next++, lua_istable(L, -2) ? pack_refusal("a table as a key") : pack(L, -2));
        PY(Tuple_SetItem)(items, next++, pack(L, -1));
    }
    return PY(_BuildValue)("(sNN)", "table", items, pack_form(L, index));
}

static PyObject *pack(lua_State *L, int index) {
    size_t length = 0;
    switch (lua_type(L, index)) {
    case LUA_TNIL: return PY(_BuildValue)("");
    case LUA_TBOOLEAN: return PY(Bool_FromLong)(lua_toboolean(L, index));
    case LUA_TNUMBER:
        return lua_isinteger(L, index) ? PY(_BuildValue)("L", lua_tointeger(L, index))
                                       : PY(_BuildValue)("d", lua_tonumber(L, index));
    case LUA_TSTRING: {
        const char *text = lua_tolstring(L, index, &length);
        return PY(Bytes_FromStringAndSize)(text, (ssize_t)length);
    }
    case LUA_TTABLE: return pack_table(L, lua_absindex(L, index));
    default: return pack_resource(L, index);
    }
}

/* With the lock. */
static PyObject *ask(lua_State *L, const char *name, PyObject *subject, int first, int count) {
    ssize_t next = 0;
    PyObject *arguments = PY(Tuple_New)(count + (subject != NULL));
    if (arguments && subject)
        PY(Tuple_SetItem)(arguments, next++, PY(_BuildValue)("(sO)", "object", subject));
    for (int i = 0; arguments && i < count; i++)
        PY(Tuple_SetItem)(arguments, next++, pack(L, first + i));
    if (!PY(Err_Occurred)())
        return interpreter_request(name, arguments);
    PY(_DecRef)(arguments);
    return NULL;
}

/* ---- To Lua. These raise, and so hold only borrowed references. ---- */

static void unpack(lua_State *L, PyObject *packed);

static void unpack_array(lua_State *L, PyObject *array) {
    PyObject *owner = NULL, *extents = NULL, *steps = NULL;
    unsigned long long address = 0;
    int on_device = 0, is_read_only = 0;
    const char *type = NULL;
    PY(Arg_ParseTuple)
    (array, "OKpsOOp", &owner, &address, &on_device, &type, &extents, &steps, &is_read_only);
    lua_pushstring(L, type);
    Element element = element_check(L, -1);
    lua_pop(L, 1);
    Shape shape = {.rank = (int)PY(Tuple_Size)(extents)};
    if (shape.rank > SHAPE_MOST_AXES)
        raise_error(L, "a shape has at most %d dimensions, not %d", SHAPE_MOST_AXES, shape.rank);
    int64_t strides[SHAPE_MOST_AXES];
    for (int axis = 0; axis < shape.rank; axis++) {
        shape.extents[axis] = PY(Long_AsLongLong)(PY(Tuple_GetItem)(extents, axis));
        strides[axis] = PY(Long_AsLongLong)(PY(Tuple_GetItem)(steps, axis));
    }
    raise_unless_ok(L, shape_set_strides(&shape, strides));
    PY(_IncRef)(owner);
    Buffer *buffer = buffer_push_foreign(
        L, on_device ? &cuda_backend : NULL, on_device ? PLACE_DEVICE : PLACE_HOST,
        (void *)(uintptr_t)address, element, &shape, (Lender){interpreter_drop, owner});
    buffer->is_read_only = is_read_only;
}

static void unpack_object(lua_State *L, PyObject *object) {
    Handle *handle = resource_new(L, &object_class, NULL);
    PY(_IncRef)(object);
    handle->object = object;
    resource_open(&handle->resource);
}

static void unpack_table(lua_State *L, PyObject *table) {
    PyObject *items = PY(Tuple_GetItem)(table, 0);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    lua_newtable(L);
    for (ssize_t i = 0; i < PY(Tuple_Size)(items); i += 2) {
        unpack(L, PY(Tuple_GetItem)(items, i));
        unpack(L, PY(Tuple_GetItem)(items, i + 1));
        lua_rawset(L, -3);
    }
    push_forms(L);
    lua_pushvalue(L, -2);
    unpack_object(L, PY(Tuple_GetItem)(table, 1));
    lua_rawset(L, -3);
    lua_pop(L, 1);
}

static void unpack(lua_State *L, PyObject *packed) {
    int kind = 0;
    PyObject *value = NULL;
    char *text = NULL;
    ssize_t length = 0;
    PY(Arg_ParseTuple)(packed, "CO", &kind, &value);
    switch (kind) {
    case 'b': lua_pushboolean(L, PY(Object_IsTrue)(value)); break;
    case 'i': lua_pushinteger(L, PY(Long_AsLongLong)(value)); break;
    case 'f': lua_pushnumber(L, PY(Float_AsDouble)(value)); break;
    case 's':
        PY(Bytes_AsStringAndSize)(value, &text, &length);
        lua_pushlstring(L, text, (size_t)length);
        break;
    case 't': unpack_table(L, value); break;
    case 'a': unpack_array(L, value); break;
    case 'o': unpack_object(L, value); break;
    default: lua_pushnil(L);
    }
}

static int unpack_protected(lua_State *L) {
    unpack(L, lua_touserdata(L, 1));
    return 1;
}

void values_request(lua_State *L, const char *name, PyObject *subject, int first, int count) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    PyGILState_STATE lock = PY(GILState_Ensure)();
    PyObject *answer = ask(L, name, subject, first, count), *value = NULL;
    Status status = interpreter_status(answer, &value);
    int unpacked = LUA_OK;
    if (status == STATUS_OK) {
        lua_pushcfunction(L, unpack_protected);
        lua_pushlightuserdata(L, value);
        unpacked = lua_pcall(L, 1, 1, 0);
    }
    PY(_DecRef)(answer);
    PY(GILState_Release)(lock);
    raise_unless_ok(L, status);
    if (unpacked != LUA_OK)
        lua_error(L);
}

PyObject *values_request_object(lua_State *L, const char *name, PyObject *subject, int first,
                                int count) {
    values_request(L, name, subject, first, count);
    Handle *handle = resource_check(L, -1, &object_class, name);
    PyObject *object = handle->object;
    handle->object = NULL;
    lua_pop(L, 1);
    return object;
}
