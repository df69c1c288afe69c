-- A case's id: SCRIPT/BENCHMARK/param=value/..., with the parameters sorted by name.
local ids = {}

---@param value Scalar
---@return string
function ids.text(value)
  if math.type(value) == "float" then
    for digits = 1, 17 do
      local text = ("%." .. digits .. "g"):format(value)
      if tonumber(text) == value then return text end
    end
  end
  -- Control characters are encoded too, so that an id is always one line.
  return (
    tostring(value):gsub("[/=%%%c]", function(c)
      return ("%%%02X"):format(c:byte())
    end)
  )
end

---Gives the function that makes the ids of one benchmark.
---@param prefix string SCRIPT/BENCHMARK
---@param names string[] every parameter that a case may have, sorted
---@return fun(params: Params): string
function ids.maker(prefix, names)
  local known = {}
  for i in ipairs(names) do
    known[i] = {}
  end
  return function(params)
    local parts = { prefix }
    for i, name in ipairs(names) do
      local value = params[name]
      if value ~= nil then
        known[i][value] = known[i][value] or ids.text(name) .. "=" .. ids.text(value)
        parts[#parts + 1] = known[i][value]
      end
    end
    return table.concat(parts, "/")
  end
end

return ids
