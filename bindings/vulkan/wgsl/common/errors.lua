-- Faults in a shader. They are raised as tables, which tells them from faults in the translator.

---@class wgsl.Error
---@field message string
---@field line? integer absent where the fault lies on the line being translated
---@field only_if_used? boolean harmless in code that the chosen entry point never reaches

local errors = {}

---@param line? integer
---@param format string
---@return any # never, but it may stand where a value is due
function errors.fail_at(line, format, ...) error({ message = format:format(...), line = line }) end

---@param format string
---@return any # never, but it may stand where a value is due
function errors.fail(format, ...) return errors.fail_at(nil, format, ...) end

return errors
