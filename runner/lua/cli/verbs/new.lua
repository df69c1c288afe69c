-- gpubench new: a script to start from, for a file that the user has or with a kernel of its own.
local console = require "common.console"
local files = require "gpubench.files"
local outputs = require "common.outputs"

local SCRIPT = [[
-- Each combination of the axes' values is one case, which `setup` builds.
benchmark "axpy" {
  description = "z = a x + y",
  axes = { n = { 1e5, 1e6, 16e6 }, block = { 64, 256 } },
  baseline = { block = 64 },
  setup = function(p)
    local x = cuda.alloc("f32", p.n):fill "random"
    local y = cuda.alloc("f32", p.n):fill "random"
    local z = cuda.alloc("f32", p.n)
    local axpy = cuda.kernel { file = %q, name = "axpy" }
    return {
      run = axpy:bind { threads = p.n, block = p.block, args = { 2.5, x, y, z, p.n } },
      inputs = { x, y },
      outputs = { z },
      bytes = 12 * p.n, -- two floats read and one written
      check = function()
        local hx, hy = x:download(), y:download()
        expect(z, function(i) return 2.5 * hx[i] + hy[i] end)
      end,
    }
  end,
}
]]

local KERNEL = [[
// z = a x + y, one element a thread.
__global__ void axpy(float a, const float *x, const float *y, float *z, size_t n) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        z[i] = a * x[i] + y[i];
}
]]

---Renaming a name to itself changes nothing, and succeeds even for a link that leads nowhere.
---@param path string
---@return boolean
local function is_taken(path)
  return files.kind(path) ~= nil or os.rename(path, path) == true
end

---@param path string
---@return string word that a shell reads as this path
local function shell_word(path)
  path = path:gsub("^%-", "./-")
  return path:find "^[%w_./+-]+$" and path or "'" .. path:gsub("'", [['\'']]) .. "'"
end

---@param path string
local function require_free(path)
  if is_taken(path) then console.refuse("%s exists already; nothing was written", path) end
  outputs.test(path)
end

---@param written string
---@param script string
---@param flags string
local function show_next(written, script, flags)
  local words = shell_word(script) .. flags
  console.print(console.printable(("Wrote %s. Next:\n"):format(written)))
  console.print(("  gpubench check %s\n  gpubench run %s\n"):format(words, words))
end

---@param stem string
local function write_example(stem)
  local script, kernel = stem .. ".lua", stem .. ".cu"
  require_free(script)
  require_free(kernel)
  local done, problem = outputs.write(kernel, KERNEL)
  if done then
    done, problem = outputs.write(script, SCRIPT:format(kernel:match "[^/]*$"))
    if not done then os.remove(kernel) end
  end
  if not done then console.refuse("%s", problem) end
  show_next(script .. " and " .. kernel, script, "")
end

---@param args table
---@param starter Starter
---@param script string
local function write_starter(args, starter, script)
  for _, note in ipairs(starter.notes) do
    console.note("%s", note)
  end
  if #starter.functions == 0 then
    console.refuse("found no kernel or function to bind in %s; nothing was written", args.name)
  end
  local done, problem = outputs.write(script, require("cli.starter.script").write(starter))
  if not done then console.refuse("%s", problem) end
  local count = require("common.units").count(#starter.functions, "benchmark")
  local written = ("%s, with %s"):format(script, count)
  show_next(written, script, starter.needs_trust and " --trust" or "")
end

---@param args table
---@return string? module that reads the file which the user has named
local function reader_for(args)
  local extension = files.kind(args.name) == "file" and args.name:match "%.(%w+)$"
  if extension ~= "cu" and (args.arch or args.include[1]) then
    console.refuse "--include and --arch are for a .cu file that exists"
  end
  return ({ cu = "cli.starter.cuda", py = "cli.starter.python" })[extension]
end

---@type Verb
return {
  declare = function(parser)
    local command = parser:command("new", "Write a script to start from.")
    local help = "Write NAME.lua and NAME.cu, or a script for a .cu or .py file that exists."
    command:argument("name", help):argname "NAME"
    command:option("--include", "A folder of the .cu file's headers."):argname("DIR"):count "*"
    command:option("--arch", "What the .cu file needs, such as sm_90a."):argname "ARCH"
  end,

  run = function(args)
    local reader = reader_for(args)
    local stem = reader and args.name:gsub("%.%w+$", "")
      or args.name:gsub("%.lua$", ""):gsub("%.cu$", "")
    local name = stem:match "[^/]*$"
    if name == "" or name:find "^%." or name:find "%c" or not utf8.len(name) then
      console.refuse("'%s' cannot name a script; try 'gpubench new demo'", args.name)
    end
    if reader then
      require_free(stem .. ".lua")
      write_starter(args, require(reader)(args.name, args), stem .. ".lua")
    else
      write_example(stem)
    end
    return console.EXIT.ok
  end,
}
