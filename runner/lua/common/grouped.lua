-- Splits a list into the groups that share a key, in the order of their first elements.

---@generic T
---@param list T[]
---@param key_of fun(element: T): string
---@return T[][]
return function(list, key_of)
  local groups, by_key = {}, {}
  for _, element in ipairs(list) do
    local key = key_of(element)
    if not by_key[key] then
      by_key[key] = {}
      groups[#groups + 1] = by_key[key]
    end
    table.insert(by_key[key], element)
  end
  return groups
end
