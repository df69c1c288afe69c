-- Watches how a `setup` makes its data, so that the inputs can be made again from another seed.
-- Data is known by its digest. So a copy is made again like its original, and data that has been
-- changed since, as by sorting, is left alone.
local results = require "worker.verify.results"
local verify = require "gpubench.verify"

local origins = {}

---How some data was made.
---@class Recipe
---@field type string
---@field bytes integer
---@field make fun(into: gpubench.Buffer, set: integer)
---@field sources Recipe[] of the data that it was made from
---@field follows? Recipe|Call it is made again whenever that is
---@field place { owner: gpubench.Buffer?, first: integer } where it was made; it is weak
---@field is_needed? boolean

---@class Call
---@field returned? Flattened for the set that is being made
---@field is_needed? boolean

---@class Origins
---@field recipes Recipe[] oldest first
---@field by_content table<string, Recipe>
---@field written table<gpubench.Buffer, Extent[]> by owner: what fills and copies have set
---@field calls Call[]
---@field has_drawn? boolean
local Origins = {}
Origins.__index = Origins

---@param buffer gpubench.Buffer
---@return integer
local function bytes_of(buffer)
  return #buffer * verify.describe(buffer).size
end

---@param buffer gpubench.Buffer
---@return string
local function content_of(buffer)
  return verify.digest(buffer) .. ":" .. bytes_of(buffer)
end

---Its elements in the order in which they are digested.
---@param buffer gpubench.Buffer
---@param type string
---@return gpubench.Buffer
local function as_digested(buffer, type)
  local extent = assert(verify.describe(buffer))
  return extent.is_dense and verify.part(buffer, 0, extent.bytes, type) or buffer
end

---@param buffer gpubench.Buffer
---@param recipe table with `make`, and perhaps `sources` and `follows`
function Origins:add(buffer, recipe)
  local owner, content = verify.owner(buffer), content_of(buffer)
  local first = verify.describe(buffer).first - verify.describe(owner).first
  recipe.type, recipe.bytes, recipe.sources = buffer:type(), bytes_of(buffer), recipe.sources or {}
  recipe.place = setmetatable({ owner = owner, first = first }, { __mode = "v" })
  table.insert(self.recipes, recipe)
  self.by_content[content] = self.by_content[content] or recipe
end

---@param buffer gpubench.Buffer
function Origins:write(buffer)
  local owner = verify.owner(buffer)
  self.written[owner] = self.written[owner] or {}
  table.insert(self.written[owner], verify.describe(buffer))
end

---@param buffer gpubench.Buffer
---@param fill string
function Origins:draw(buffer, fill)
  self.has_drawn = true
  self:write(buffer)
  self:add(buffer, {
    make = function(into, set)
      verify.draw(into, fill, set)
    end,
  })
end

---@param buffer gpubench.Buffer
---@param original gpubench.Buffer
function Origins:convert(buffer, original)
  local source = self.recipes[1] and self.by_content[content_of(original)]
  if not source or source.type ~= original:type() then return end
  if verify.describe(original).is_strided and verify.describe(original).is_dense then return end
  local function make(into, set)
    local wide <close> = verify.allocate_beside(into, source.type)
    source.make(wide, set)
    verify.assign(into, wide)
  end
  self:add(buffer, { make = make, sources = { source }, follows = source })
end

---@param value any
---@param sources Recipe[]
function Origins:add_sources(value, sources)
  for _, item in next, type(value) == "table" and value or {} do
    self:add_sources(item, sources)
  end
  local extent = verify.describe(value)
  if extent and extent.bytes then sources[#sources + 1] = self.by_content[content_of(value)] end
end

---@param result any
---@param func gpubench.ForeignFunction
---@param options gpubench.ForeignCallOptions
function Origins:call(result, func, options)
  local call, shapes, sources = {}, {}, nil
  ---@return Leaf[]
  local function call_again()
    call.returned = call.returned or results.flatten(func:call(options))
    for i, shape in pairs(shapes) do
      local leaf = call.returned.leaves[i]
      local is_alike = leaf and table.concat(leaf.buffer:shape(), " ") == shape
      assert(is_alike, "a function gave arrays of other shapes")
    end
    return call.returned.leaves
  end
  for i, leaf in ipairs(results.flatten(result).leaves) do
    if not leaf.holder then
      if not sources then
        sources, self.calls[#self.calls + 1] = {}, call
        self:add_sources(options.args, sources)
      end
      shapes[i] = table.concat(leaf.buffer:shape(), " ")
      local function make(into)
        local fresh = call_again()[i].buffer
        verify.assign(into, as_digested(fresh, fresh:type()))
      end
      self:add(leaf.buffer, { make = make, sources = sources, follows = call })
    end
  end
end

---Whether the script gave all of a buffer values. Any memory but the case's own may have some.
---@param buffer gpubench.Buffer
---@return boolean
function Origins:has_set(buffer)
  local owner, own = verify.owner(buffer), assert(verify.describe(buffer))
  for _, set in ipairs(self.written[owner] or {}) do
    local covers = set.first <= own.first and set.first + set.bytes >= own.first + own.bytes
    if covers then return true end
  end
  return not verify.allocations()[owner]
end

---All the live memory that may hold what a recipe made.
---@param inputs gpubench.Buffer[]
---@return gpubench.Buffer[]
function Origins:candidates(inputs)
  local list = table.move(inputs, 1, #inputs, 1, {})
  for buffer in pairs(verify.allocations()) do
    list[#list + 1] = buffer
  end
  for _, recipe in ipairs(self.recipes) do
    local owner = recipe.place.owner
    local extent = owner and verify.describe(owner)
    if owner and extent and not extent.problem then
      local first, is_part = recipe.place.first, extent.is_dense and recipe.bytes < extent.bytes
      list[#list + 1] = is_part and verify.part(owner, first, recipe.bytes, "u8") or owner
    end
  end
  return list
end

---@param recipe Recipe
local function need(recipe)
  if recipe.is_needed then return end
  recipe.is_needed = true
  for _, source in ipairs(recipe.sources) do
    need(source)
  end
  if recipe.follows then recipe.follows.is_needed = true end
end

---@param inputs gpubench.Buffer[]
---@param may_change fun(buffer: gpubench.Buffer): boolean
---@param is_input fun(buffer: gpubench.Buffer): boolean
---@return table<Recipe, gpubench.Buffer[]> targets that still hold what each recipe made
function Origins:match(inputs, may_change, is_input)
  local sizes, targets, seen = {}, {}, {}
  for _, recipe in ipairs(self.recipes) do
    sizes[recipe.bytes] = true
  end
  for _, buffer in ipairs(self:candidates(inputs)) do
    local extent = assert(verify.describe(buffer))
    local where = ("%d %d %d"):format(extent.space, extent.first, extent.bytes)
    local is_fit = not (extent.problem or extent.is_read_only or seen[where])
    local recipe = is_fit and sizes[bytes_of(buffer)] and self.by_content[content_of(buffer)]
    if recipe and may_change(buffer) and (extent.is_dense or buffer:type() == recipe.type) then
      targets[recipe] = targets[recipe] or {}
      table.insert(targets[recipe], as_digested(buffer, recipe.type))
      if is_input(buffer) then need(recipe) end
    end
    seen[where] = not extent.problem
  end
  return targets
end

---What shares an origin with an input changes with it, so that the two still agree. Call this
---before anything but `setup` has run. It gives nothing unless some input can be made again.
---@param inputs gpubench.Buffer[]
---@param may_change fun(buffer: gpubench.Buffer): boolean
---@param is_input fun(buffer: gpubench.Buffer): boolean whether it overlaps one
---@return fun(set: integer)?
function Origins:remaker(inputs, may_change, is_input)
  local targets, steps, calls = self:match(inputs, may_change, is_input), {}, self.calls
  for _, recipe in ipairs(self.recipes) do
    recipe.is_needed = recipe.is_needed or recipe.follows and recipe.follows.is_needed
    for _, target in ipairs(recipe.is_needed and targets[recipe] or {}) do
      steps[#steps + 1] = { make = recipe.make, target = target }
    end
  end
  return steps[1] and function(set)
    for _, step in ipairs(steps) do
      if not verify.describe(step.target).problem then step.make(step.target, set) end
    end
    for _, call in ipairs(calls) do
      if call.returned then results.free(call.returned) end
      call.returned = nil
    end
  end
end

---Calls `setup`, and gives what it returns.
---@param setup function
---@param params table
---@return any result
---@return Origins
function origins.watch(setup, params)
  local self = setmetatable({
    recipes = {},
    by_content = {},
    calls = {},
    written = setmetatable({}, { __mode = "k" }),
  }, Origins)
  local _ <close> = setmetatable({}, {
    __close = function()
      verify.watch(nil)
    end,
  })
  verify.watch(function(event, ...)
    Origins[event](self, ...)
  end)
  return setup(params), self
end

return origins
