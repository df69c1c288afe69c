-- What plain `make` says on a machine that lacks something. Nothing is compiled.
local need = require "need"
local t = require "testing"

local NO_HEADERS = "INCLUDES=-I. -nostdinc"

local function make(arguments)
  need.checkout()
  local build = t.folder()
  local words = { "make", "-s", "BUILD=" .. build, table.unpack(arguments) }
  words.cwd, words.env = t.tree, { MAKEFLAGS = "", MAKELEVEL = "", PATH = arguments.path }
  local made = t.command(words)
  t.equal(t.command { "find", build, "-name", "*.o" }.stdout, "", "what was compiled")
  return made
end

-- A folder for PATH that has these programs alone, and an `id` of a user who is not root.
local function path_with(programs)
  local folder = t.folder { id = "#!/bin/sh\necho 1000\n" }
  local link = 'chmod +x id; for p in $0; do ln -s $(command -v $p || echo /bin/true) $p; done'
  local always = "make sh sed find grep mktemp rm mkdir mv cmp sort awk cc as ld "
  t.command { "sh", "-c", link, always .. programs, cwd = folder }
  return folder
end

t.test("each missing header is named with its package, and one command installs them", function()
  local made = make { "-j4", "VULKAN=1", NO_HEADERS, path = path_with "dpkg-query" }
  t.equal(made.status, 2)
  local command = made.stderr:match "sudo sh %-c 'apt%-get update && apt%-get install %-y( .-)'"
  for header, package in pairs {
    ["lua.h"] = "liblua5.4-dev",
    ["zlib.h"] = "zlib1g-dev",
    ["xxhash.h"] = "libxxhash-dev",
    ["yajl/yajl_parse.h"] = "libyajl-dev",
    ["volk.h"] = "libvulkan-volk-dev",
    ["glslang/Public/resource_limits_c.h"] = "glslang-dev",
  } do
    t.contains(made.stderr, ("    %s (%s)\n"):format(header, package))
    t.contains(command, " " .. package)
  end
  t.contains(made.stderr, "nvrtc.h (of the CUDA toolkit")
  t.equal(select(2, command:gsub("glslang", "")), 1, "how often a package is listed")
end)

t.test("VULKAN=0 asks for nothing of Vulkan, and without dpkg there is no command", function()
  local said = make { "VULKAN=0", NO_HEADERS, path = path_with "" }.stderr
  t.contains(said, "equivalents of the Debian packages: libc6-dev liblua5.4-dev")
  assert(not said:find "vulkan" and not said:find "apt%-get", said)
end)

t.test("missing libraries and files are named together, also under -j", function()
  local absent = "/usr/share/javascript/chart.js/absent.js"
  local said = make {
    "-j4",
    "VULKAN=1",
    "STATIC_LIBS=-lxxhash -lglslang-absent -labsent",
    "CHART_JS=" .. absent,
    "ARGPARSE=mistyped.lua",
  }.stderr
  t.contains(said, "    -lglslang-absent (glslang-dev)\n    -labsent\n")
  t.contains(said, absent .. " (libjs-chart.js)\n")
  t.contains(said, "    mistyped.lua\n")
  assert(not said:find "xxhash" and not said:find "No rule", said)
end)

t.test("a missing compiler or toolkit is named", function()
  local said = make { "CC=absent-cc", "CUDA_HOME=" .. t.folder() }.stderr
  t.contains(said, "absent-cc (gcc)")
  t.contains(said, "The CUDA toolkit was not found")
end)

t.test("what the user's variables point at is found", function()
  local folder = t.folder { ["chart.js"] = "", ["own.h"] = "", ["libown.a"] = "!<arch>\n" }
  local made = make {
    "needs",
    "NEEDS=own.h=own",
    "CPPFLAGS=-I" .. folder,
    "STATIC_LIBS=-lown",
    "LDFLAGS=-L" .. folder,
    "CHART_JS=" .. folder .. "/chart.js",
  }
  t.equal(made, { status = 0, stdout = "", stderr = "" })
end)

t.test("cleaning needs nothing", function()
  t.equal(make { "clean", "CC=absent-cc", "CHART_JS=absent.js" }.status, 0)
end)
