---A shallow copy, without the metatable.
---@generic T: table
---@param source T
---@return T
return function(source)
  local own = {}
  for key, value in next, source do
    own[key] = value
  end
  return own
end
