---@meta gpubench.scanner
local scanner = {}

---@class Directive
---@field name? string of the header; nil where a macro gives it
---@field at? integer where the name begins in the text
---@field is_quoted boolean as "name", and not <name>
---@field is_test boolean __has_include, and not #include
---@field is_next boolean the _next form of either

---Lists each #include and __has_include in order, whether or not the preprocessor will reach it.
---@param text string without a zero byte
---@return Directive[]
function scanner.includes(text) end

return scanner
