-- Chooses the packages that are imported before a module's process is forked: those that take long
-- to import, and that are known to work in a fork.

---In the order of their import, which lets a longer list start from the template of a shorter one.
local SLOW = {
  "torch", "torch._dynamo", "torch._inductor.compile_fx", "triton", "cupy", "jax", "numpy",
}

---A package may read its settings as it is imported. So this follows a module's imports only up to
---the first line that touches the environment or sys.path.
---@param sources PythonSources
---@param name string of one of its modules
---@param found table<string, true> receives the names
---@return boolean is_whole there was no such line
local function follow(sources, name, found)
  local mentions = sources.mentions[name]
  for _, imported in ipairs(mentions.early) do
    local is_new = not found[imported]
    found[imported] = true
    if is_new and sources.modules[imported] and not follow(sources, imported, found) then
      return false
    end
  end
  return not mentions.sets_up
end

---@param sources PythonSources
---@param declared string[] by `arrays` and `needs`, which are always imported before the module
---@return string[]
return function(sources, declared)
  local found, chosen = {}, {}
  follow(sources, sources.entry, found)
  for name in pairs(sources.modules) do
    if name ~= sources.entry then found[name] = nil end
  end
  for _, name in ipairs(declared) do
    found[name:match "^[^.]*"] = true
  end
  if found.torch and found["torch.compile"] then
    found["torch._dynamo"], found["torch._inductor.compile_fx"] = true, true
  end
  for _, name in ipairs(SLOW) do
    chosen[#chosen + 1] = found[name] and name or nil
  end
  return chosen
end
