-- Asks the user's interpreter where its library is, and starts it inside this process.
local embedded = require "gpubench.embedded"
local native = require "gpubench.python"
local run_program = require("gpubench.program").run

local OLDEST_MINOR = 9
local NOT_FOUND = 127

---@param program string
---@return string output
---@return integer code
local function probe(program)
  -- With -c the working folder comes first on the path, where a file could hide a standard module.
  local code = "import sys; sys.path = [p for p in sys.path if p]\n"
    .. embedded.read "bindings/python/embed/probe.py"
  return run_program(program, "-c", code)
end

---@param chosen string? by --python
---@return string? problem
---@return boolean? is_unavailable the machine lacks Python, so cases skip and do not fail
return function(chosen)
  local program = chosen or "python3"
  local output, code = probe(program)
  if code == NOT_FOUND and chosen then
    return ("--python: cannot find %s"):format(chosen)
  elseif code == NOT_FOUND then
    return "there is no python3 on PATH; --python names an interpreter", true
  end
  local executable, library, major, minor = output:match "\0([^\0]+)\0([^\0]*)\0(%d+)\0(%d+)\0"
  if not executable then
    local said = output:match "^%s*(.-)%s*$":sub(-400)
    return ("%s did not answer as Python 3 does%s"):format(program, said:gsub("^.", ": %0"))
  end
  local version = major .. "." .. minor
  if tonumber(major) == 3 and tonumber(minor) < OLDEST_MINOR then
    local form = "%s is Python %s, and python.module needs 3.%d or later"
    return form:format(executable, version, OLDEST_MINOR), not chosen
  elseif library == "" then
    local form = "%s has no shared library, libpython%s.so. Install the package libpython%s, or "
      .. "give --python an interpreter that was built with --enable-shared"
    return form:format(executable, version, version), not chosen
  end
  local started, problem = pcall(native.start, library, executable)
  return not started and problem or nil
end
