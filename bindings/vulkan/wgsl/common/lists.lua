-- Small helpers on lists, shared by the parts of the translator.

local lists = {}

---The set of the words in a text.
---@param text string
---@return table<string, true>
function lists.set(text)
  local set = {}
  for word in text:gmatch "%S+" do
    set[word] = true
  end
  return set
end

---The list of `make(1)` to `make(count)`.
---@param count integer
---@param make fun(index: integer): any
---@return any[]
function lists.build(count, make)
  local list = {}
  for index = 1, count do
    list[index] = make(index)
  end
  return list
end

---@param list any[]
---@param change fun(item: any, index: integer): any
---@return any[]
function lists.map(list, change)
  return lists.build(#list, function(index) return change(list[index], index) end)
end

---Like `map`, but joins the results with commas.
---@param list any[]
---@param spell fun(item: any, index: integer): string
---@return string
function lists.join(list, spell) return table.concat(lists.map(list, spell), ", ") end

---@param list any[]
---@param test fun(item: any): any
---@return boolean
function lists.all(list, test)
  for index = 1, #list do
    if not test(list[index]) then return false end
  end
  return true
end

return lists
