-- Puts the Python package where an interpreter finds it, outside the checkout, and runs the tests
-- of tests/python on it.
local explaining = require "explaining"
local need = require "need"
local t = require "testing"

local package = {}

local BUILD = t.real:match "^(.*)/"

-- Debian's, which has Debian's packages.
package.PYTHON = t.read "/usr/bin/python3" and "/usr/bin/python3" or "python3"

local ASAN = t.read("/proc/self/maps"):match "/%S*/libasan%.so%S*"

function package.succeed(words)
  local ran = t.command(words)
  t.equal(ran.status, 0, ran.stdout .. ran.stderr)
  return ran.stdout
end

local wheel

-- Builds the wheel, once.
function package.wheel()
  need.checkout()
  if ASAN then t.skip "built with a sanitizer" end
  if not wheel then
    local build = package.succeed({ "realpath", "--relative-base", t.tree, BUILD }):match "[^\n]*"
    package.succeed { "make", "-s", "wheel-built", "BUILD=" .. build, cwd = t.tree }
    wheel = package.succeed({ "sh", "-c", 'echo "$0"/dist/*.whl', BUILD }):match "[^\n]*"
  end
  return wheel
end

-- A new virtual environment with the wheel and the interpreter's own packages.
function package.install(python)
  local file, folder = package.wheel(), t.folder() .. "/my env"
  package.succeed { python, "-m", "venv", "--without-pip", "--system-site-packages", folder }
  local installed = { python = folder .. "/bin/python", folder = folder, env = {} }
  package.succeed { installed.python, "-m", "pip", "install", "-q", "--no-index", file }
  return installed
end

-- The same files without a wheel, for a build that has a sanitizer or has left its checkout.
function package.assemble(python)
  local folder = t.folder {
    ["gpubench_runner-0.dist-info/METADATA"] = "Name: gpubench-runner\nVersion: 0\n",
    ["gpubench_runner-0.dist-info/entry_points.txt"] = "[pytest11]\n"
      .. "gpubench = gpubench._pytest_plugin",
  }
  package.succeed { "cp", "-r", t.source .. "/gpubench", folder }
  package.succeed { "ln", "-s", t.real, BUILD .. "/libgpubench.so", folder .. "/gpubench" }
  local env = { PYTHONPATH = folder .. ":" .. t.source .. "/python" }
  -- Python itself does not free all that it has.
  env.LD_PRELOAD, env.ASAN_OPTIONS = ASAN, ASAN and "detect_leaks=0"
  return { python = python, env = env }
end

-- The wheel where there can be one.
function package.provide(python)
  return (ASAN or not t.tree) and package.assemble(python) or package.install(python)
end

-- Runs tests/python/test_NAME.py for each name.
function package.pytest(provided, ...)
  need.packages(t.quote(provided.python), "pytest", "numpy")
  local words = { provided.python, "-Bm", "pytest", "-q", "--tb=short", "-pno:cacheprovider" }
  for _, name in ipairs { ... } do
    words[#words + 1] = ("%s/python/test_%s.py"):format(t.source, name)
  end
  words.env = provided.env
  words.env.SIM_LIBRARY = BUILD .. "/tests/libgpubench-sim.so"
  return package.succeed(words)
end

-- The same with the simulated card, and a lock for it that no other test takes.
function package.pytest_simulated(provided, ...)
  provided.env.GPUBENCH_LOCKS = t.folder()
  provided.env.SIM_COUNTERS = explaining.environment().SIM_COUNTERS
  return package.pytest(provided, ...)
end

return package
