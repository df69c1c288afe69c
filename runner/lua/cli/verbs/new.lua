-- gpubench new: a script and a kernel that work, to start from.
local console = require "common.console"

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
  return require("gpubench.files").kind(path) ~= nil or os.rename(path, path) == true
end

---@param path string
---@return string word that a shell reads as this path
local function shell_word(path)
  path = path:gsub("^%-", "./-")
  return path:find "^[%w_./+-]+$" and path or "'" .. path:gsub("'", [['\'']]) .. "'"
end

---@type Verb
return {
  declare = function(parser)
    local command = parser:command("new", "Write a script and a kernel to start from.")
    command:argument("name", "Write NAME.lua and NAME.cu, unless one exists."):argname "NAME"
  end,

  run = function(args)
    local outputs = require "common.outputs"
    local stem = args.name:gsub("%.lua$", ""):gsub("%.cu$", "")
    local name = stem:match "[^/]*$"
    if name == "" or name:find "^%." or name:find "%c" or not utf8.len(name) then
      console.refuse("'%s' cannot name a script; try 'gpubench new demo'", args.name)
    end
    local script, kernel = stem .. ".lua", stem .. ".cu"
    for _, path in ipairs { script, kernel } do
      if is_taken(path) then console.refuse("%s exists already; nothing was written", path) end
      outputs.test(path)
    end
    local done, problem = outputs.write(kernel, KERNEL)
    if done then
      done, problem = outputs.write(script, SCRIPT:format(name .. ".cu"))
      if not done then os.remove(kernel) end
    end
    if not done then console.refuse("%s", problem) end
    local word = shell_word(script)
    console.print(("Wrote %s and %s. Next:\n"):format(script, kernel))
    console.print(("  gpubench check %s\n  gpubench run %s\n"):format(word, word))
    return console.EXIT.ok
  end,
}
