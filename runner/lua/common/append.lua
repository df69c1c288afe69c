-- Adds the elements of one list to the end of another.

---@generic T
---@param list T[]
---@param more T[]
return function(list, more)
  table.move(more, 1, #more, #list + 1, list)
end
