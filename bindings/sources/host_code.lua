-- Code that a script loads into the worker's own process: a Python module, or a library. It can
-- change that process in any way, so it is announced first, to a listener that may refuse it.
local host_code = {}

---@class HostCode
---@field key string the same for code whose cases may share a process
---@field packages? string[] for Python: those to import before it, in the order to do so

---What a listener raises to refuse code. No one may take it for a fault of the script.
host_code.ELSEWHERE = "this case goes on in another process"

---@type fun(code: HostCode)?
local listener

---@param fn fun(code: HostCode) raises if the code does not belong in this process
function host_code.listen(fn)
  listener = fn
end

---@param code HostCode
function host_code.announce(code)
  if listener then listener(code) end
end

return host_code
