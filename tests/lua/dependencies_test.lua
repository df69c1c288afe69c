-- --resume and the libraries that a cuda.library needs; and nvcc under an awkward TMPDIR.
local files = require "gpubench.files"
local json = require "gpubench.json"
local nvcc = require "nvcc"
local t = require "testing"

local SCRIPT = [[benchmark "b" { axes = { pass = { 1, 2 } }, setup = function()
  print "measuring"
  return { metrics = { value = cuda.library { %s }:func "outer":call {} } }
end }]]
local BUILT = 'file = "libouter.so", functions = "int outer(void)"'
local FROM_SOURCE = 'file = "outer.cu", functions = "outer", link = %q'

local function sh(folder, line)
  local ran = t.command { "sh", "-ec", line, cwd = folder }
  t.equal(ran.status, 0, ran.stderr)
end

local function project(keys)
  return t.folder {
    ["own/s.lua"] = SCRIPT:format(keys),
    ["own/outer.cu"] = 'extern "C" int core(void);\nint outer(void) { return core(); }',
    ["outer.c"] = "int middle(void); int outer(void) { return middle(); }",
    ["middle.c"] = "int core(void); int middle(void) { return core(); }",
    ["core.c"] = "int core(void) { return VALUE; }",
  }
end

local function build_core(folder, place, value)
  local line = "mkdir -p %s; cc -shared -fPIC -DVALUE=%d core.c -o %s/libcore.so"
  sh(folder, line:format(place, value, place))
end

-- libouter.so needs a/libmiddle.so, which needs a/libcore.so.
local function build_chain(outer_flags, middle_flags)
  local folder = project(BUILT)
  build_core(folder, "a", 1)
  sh(folder, "cc -shared -fPIC middle.c -o a/libmiddle.so -La -lcore " .. middle_flags)
  sh(folder, "cc -shared -fPIC outer.c -o own/libouter.so -La -lmiddle " .. outer_flags)
  return folder
end

-- Gives the value of the last case, or its status, and how many cases were measured.
local function resume(folder, env)
  local words = { t.sim, "run", "own/s.lua", "--trust", "--out", "r.json", "--resume" }
  words.cwd, words.env = folder, env
  local ran = t.command(words)
  local case = json.decode(t.read(folder .. "/r.json") or error(ran.stderr)).cases[2]
  local _, measured = ran.stderr:gsub("measuring\n", "")
  return { case.metrics and case.metrics.value or case.status, measured }
end

t.test("--resume sees a change to a dependency at any depth, however it is found", function()
  for _, way in ipairs {
    { '-Wl,-rpath,"$PWD/a"', '-Wl,-rpath,"$PWD/a"' },
    { "-Wl,--disable-new-dtags,-rpath,'$ORIGIN/../a'", "" },
    { "", "", "a" },
  } do
    local folder = build_chain(way[1], way[2])
    local env = { LD_LIBRARY_PATH = way[3] and folder .. "/a" }
    t.equal(resume(folder, env), { 1, 2 }, way[1])
    t.equal(resume(folder, env), { 1, 0 }, way[1])
    build_core(folder, "a", 2)
    t.equal(resume(folder, env), { 2, 2 }, way[1])
  end
end)

t.test("--resume sees a missing library arrive, one hide another, and a new path", function()
  local folder = build_chain("", "")
  local env = { LD_LIBRARY_PATH = ("%s/b:%s/a"):format(folder, folder) }
  os.remove(folder .. "/a/libcore.so")
  t.equal(resume(folder, env), { "failed", 2 })
  build_core(folder, "a", 1)
  t.equal(resume(folder, env), { 1, 2 })
  build_core(folder, "b", 2)
  t.equal(resume(folder, env), { 2, 2 })
  t.equal(resume(folder, { LD_LIBRARY_PATH = folder .. "/a" }), { 1, 2 })
end)

t.test("--resume sees a change to a static library that the linker found by itself", function()
  nvcc "sm_90"
  local folder = project(FROM_SOURCE:format "core")
  local env = { LIBRARY_PATH = folder }
  local archive = "cc -c -fPIC -DVALUE=%d core.c; ar r libcore.a core.o"
  t.equal(resume(folder, env), { "failed", 2 })
  sh(folder, archive:format(1))
  t.equal(resume(folder, env), { 1, 2 })
  t.equal(resume(folder, env), { 1, 0 })
  sh(folder, archive:format(2))
  t.equal(resume(folder, env), { 2, 2 })
end)

t.test("a library is built and linked under any TMPDIR, and nothing is left there", function()
  nvcc "sm_90"
  for _, name in ipairs { "a,b", [[a b"$c':=é]] } do
    local folder = project(FROM_SOURCE:format "libcore.so")
    build_core(folder, "own", 3)
    local env = { TMPDIR = folder .. "/" .. name }
    assert(files.make_folder(env.TMPDIR))
    t.equal(resume(folder, env), { 3, 2 }, name)
    t.equal(resume(folder, env), { 3, 0 }, name)
    local left = assert(files.list(env.TMPDIR))
    for _ = 1, left[1] and 600 or 0 do -- a worker's folder is removed just after its end
      if not files.list(env.TMPDIR)[1] then break end
      t.command { "sleep", "0.1" }
    end
    t.equal(files.list(env.TMPDIR), {})
  end
end)
