-- Has CUDA code compiled with its source lines, in a process whose tool reports by line.
local line_info = {}

local is_wanted = false

local GIVES_LINES = { G = true, ["device-debug"] = true, lineinfo = true }
GIVES_LINES["generate-line-info"] = true

function line_info.want()
  is_wanted = true
end

---@param options string[] the compiler's, which stay as they are
---@param language string?
---@return string[]
function line_info.options(options, language)
  if not is_wanted or language ~= "cuda" then return options end
  for _, word in ipairs(options) do
    if GIVES_LINES[word:match "^%-%-?(.*)"] then return options end
  end
  return { "-lineinfo", table.unpack(options) }
end

return line_info
