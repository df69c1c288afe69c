-- Text as editors save it, made the same for every reader.
local plain = {}

---Text with plain line ends, and without its byte-order mark.
---@param bytes string
---@param name string for the message
---@return string
function plain.text(bytes, name)
  local start = bytes:sub(1, 4)
  if
    start:find "^\xff\xfe"
    or start:find "^\xfe\xff"
    or start:find "^.\0.\0"
    or start:find "^\0.\0"
  then
    error(name .. " is saved as UTF-16 or UTF-32; save it as UTF-8", 0)
  end
  return (bytes:sub(start:find "^\xef\xbb\xbf" and 4 or 1):gsub("\r\n?", "\n"))
end

---The same for a compiler, which would take a zero byte for the end and say nothing.
---@param bytes string
---@param name string
---@return string
function plain.code(bytes, name)
  local text = plain.text(bytes, name)
  if text:find("\0", 1, true) then error(name .. " is not text: it has a zero byte", 0) end
  return text
end

return plain
