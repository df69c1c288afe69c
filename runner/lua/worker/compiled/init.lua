-- What becomes of a compiler's output besides being loaded: the user reads its remarks, and --keep
-- writes it down.
local files = require "gpubench.files"
local keep = require "worker.compiled.keep"
local made = require "bindings.lua.kernel.made"
local remarks = require "worker.compiled.remarks"

local compiled = {}

---@param options Options
---@param send fun(remark: Remark)
function compiled.follow(options, send)
  local sent = {}
  local function say(text, key)
    key = files.hash(key or text)
    if not sent[key] then send { key = key, text = text } end
    sent[key] = true
  end
  made.listen(function(compilation, code)
    remarks.find(compilation, code.log, say)
    local assembled = code.assembled
    -- Only a remark: on a card it is the driver that assembles PTX, and it may be newer than ptxas.
    if assembled and assembled.image then
      remarks.find(compilation, assembled.log, say)
    elseif assembled and options.arch then
      local form = "ptxas cannot assemble %s for %s, so its kernels go unchecked:\n%s"
      say(form:format(compilation.name, options.arch, assembled.log))
    end
    if options.keep then keep(options.keep, compilation, code, say) end
  end)
end

return compiled
