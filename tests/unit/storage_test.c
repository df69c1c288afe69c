#include "bindings/lua/buffer/buffer.h"
#include "tests/unit/suite.h"

#include <pthread.h>

static int frees, waits;

static void count_release(void *count) {
    ++*(int *)count;
}

static Status fake_alloc(Device *device, Place place, size_t bytes, Memory *memory) {
    (void)device;
    *memory = (Memory){.place = place, .bytes = bytes};
    return STATUS_OK;
}

static void fake_free(Device *device, Memory memory) {
    (void)device, (void)memory;
    frees++;
}

static Status fake_wait(Device *device) {
    (void)device;
    waits++;
    return STATUS_OK;
}

static const Backend fake = {.alloc = fake_alloc, .free = fake_free, .wait = fake_wait};

static void *let_go(void *storage) {
    storage_let_go(storage);
    return NULL;
}

static void let_go_in_a_thread(Storage *storage) {
    pthread_t thread;
    CU_ASSERT_EQUAL_FATAL(pthread_create(&thread, NULL, let_go, storage), 0);
    pthread_join(thread, NULL);
}

TEST(device_memory_is_freed_on_request_after_its_last_hold) {
    Storage *storage = NULL;
    CU_ASSERT_EQUAL_FATAL(storage_allocate(&fake, PLACE_DEVICE, 8, &storage), STATUS_OK);
    storage_hold(storage);
    storage_let_go(storage);
    storage_free_unheld();
    let_go_in_a_thread(storage);
    CU_ASSERT_EQUAL(frees, 0);
    storage_free_unheld();
    storage_free_unheld();
    CU_ASSERT_EQUAL(frees, 1);
}

TEST(borrowed_device_memory_goes_back_after_a_wait) {
    int releases = 0;
    Storage *storage = NULL;
    Lender lender = {count_release, &releases};
    CU_ASSERT_EQUAL_FATAL(storage_borrow(&fake, (Memory){0}, lender, &storage), STATUS_OK);
    storage_let_go(storage);
    storage_free_unheld();
    CU_ASSERT(releases == 1 && waits == 1);
}

TEST(a_hold_through_a_view_outlasts_the_case_and_the_lua_state) {
    float values[6] = {0};
    int releases = 0;
    Storage *held = NULL;
    lua_State *L = luaL_newstate();
    state_create(L);
    scope_begin(&state_of(L)->scope);
    const Buffer *buffer = buffer_push_foreign(L, NULL, PLACE_HOST, values, ELEMENT_F32,
                                               &(Shape){.rank = 2, .extents = {2, 3}},
                                               (Lender){count_release, &releases});
    CU_ASSERT(buffer->count == 6 && buffer_shape(buffer).extents[1] == 3);
    buffer_push_borrowed(L, -1, buffer_slice(buffer, 1, 2), ELEMENT_F32);
    CU_ASSERT_EQUAL_FATAL(buffer_hold(lua_touserdata(L, -1), &held), STATUS_OK);
    scope_end(&state_of(L)->scope);
    lua_close(L);
    CU_ASSERT_EQUAL(releases, 0);
    let_go_in_a_thread(held);
    CU_ASSERT_EQUAL(releases, 1);
}

static int borrow_nothing(lua_State *L) {
    Lender lender = {count_release, lua_touserdata(L, 1)};
    buffer_push_foreign(L, NULL, PLACE_HOST, NULL, ELEMENT_F32,
                        &(Shape){.rank = 2, .extents = {0, 3}}, lender);
    return 1;
}

TEST(a_refused_array_is_given_back_once) {
    int releases = 0;
    lua_State *L = luaL_newstate();
    state_create(L);
    lua_pushcfunction(L, borrow_nothing);
    lua_pushlightuserdata(L, &releases);
    CU_ASSERT_EQUAL_FATAL(lua_pcall(L, 1, 1, 0), LUA_ERRRUN);
    CU_ASSERT_PTR_NOT_NULL(strstr(lua_tostring(L, -1), "the shape (0, 3)"));
    lua_close(L);
    CU_ASSERT_EQUAL(releases, 1);
}

static lua_State *begin_case_with_loan(float *value, int *releases) {
    lua_State *L = luaL_newstate();
    state_create(L);
    scope_begin(&state_of(L)->scope);
    buffer_push_foreign(L, NULL, PLACE_HOST, value, ELEMENT_F32,
                        &(Shape){.rank = 1, .extents = {1}}, (Lender){count_release, releases});
    return L;
}

TEST(the_end_of_a_case_releases_nothing_of_another_lua_state) {
    float value = 0;
    int releases[2] = {0};
    lua_State *first = begin_case_with_loan(&value, &releases[0]);
    lua_State *second = begin_case_with_loan(&value, &releases[1]);
    scope_end(&state_of(first)->scope);
    CU_ASSERT(releases[0] == 1 && releases[1] == 0);
    lua_close(first);
    CU_ASSERT_EQUAL(resource_usable(lua_touserdata(second, -1)), STATUS_OK);
    CU_ASSERT_PTR_EQUAL(state_of(lua_newthread(second)), state_of(second));
    lua_close(second);
    CU_ASSERT_EQUAL(releases[1], 1);
}
