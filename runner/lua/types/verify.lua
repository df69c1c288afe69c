---@meta gpubench.verify
-- Looks at buffers where they are. Whatever touches a device first waits for the devices.
local verify = {}

---A buffer's extent; a bound function has none.
---@class Operand
---@field problem? string why it cannot be used
---@field space? integer extents of different spaces never overlap
---@field first? integer
---@field bytes? integer
---@field size? integer of an element

---Gives nothing unless the value is a buffer or a bound function.
---@param value any
---@return Operand?
function verify.describe(value) end

---Sizes and positions are in bytes.
---@class Summary
---@field digest integer
---@field poison integer how much is poison, in whole words
---@field first integer where the poison begins
---@field past integer where it ends

---@param buffers userdata[]
---@return Summary[]
function verify.read(buffers) end

---@param buffers userdata[]
---@param only_read? integer so many of them, from the first, are read beside the rest
function verify.poison(buffers, only_read) end

---Writes back what is there, which leaves the caches as `poison` does.
---@param buffers userdata[]
function verify.rewrite(buffers) end

---@param buffer userdata
---@param first integer
---@param bytes integer
---@return userdata view
function verify.part(buffer, first, bytes) end

---The buffers that this case has allocated outside `run`, as weak keys. A place ends in ": ".
---@return table<userdata, { order: integer, place: string }>
function verify.allocations() end

---Raises an error if any buffer of this case was overrun.
function verify.inspect_guards() end

---Gives nothing unless some part of the inputs still holds what a random fill put there.
---@param inputs userdata[]
---@return fun(set: integer)? refill puts that set of data there; 0 is the script's own
function verify.refiller(inputs) end

---Call it before each call of a check, for the next two.
function verify.begin_check() end

---Over every `expect` that has passed, if any has.
---@return { max_abs: number, max_rel: number }?
function verify.largest_errors() end

---@class Mismatch: Operand
---@field count integer of wrong elements
---@field at integer the first of them

---What the latest `expect` of this call of the check found, if it failed.
---@return Mismatch?
function verify.mismatch() end

return verify
