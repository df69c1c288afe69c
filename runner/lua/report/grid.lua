-- Lays columns out in a terminal's width, and loses nothing: a long cell wraps, and columns that do
-- not fit continue in a further table below, which repeats the keys.
local text = require "common.text"

local grid = {}

local width_of = text.width
local INDENT, GAP = "  ", "  "
local WIDEST_KEYS, WIDEST_REMARKS, NARROWEST = 64, 20, 8

---@class Placed
---@field column Column
---@field width integer

---@alias Paint fun(cell: string, column: Column, row: integer): string row 0 holds the titles

---@return Placed
local function measure(column)
  local width = width_of(column.title)
  for _, cell in ipairs(column.cells) do
    if #cell > width then width = math.max(width, width_of(cell)) end
  end
  return { column = column, width = width }
end

local function total(panel)
  local width = #INDENT - #GAP
  for _, placed in ipairs(panel) do
    width = width + #GAP + placed.width
  end
  return width
end

---Narrows the widest column until the panel fits the width, and returns whether it does.
local function narrow(panel, room)
  for _, placed in ipairs(panel) do
    placed.width = math.min(placed.width, room)
  end
  for _ = room + 1, total(panel) do
    local widest = panel[1]
    for _, placed in ipairs(panel) do
      if placed.width > widest.width then widest = placed end
    end
    if widest.width <= NARROWEST then return false end
    widest.width = widest.width - 1
  end
  return true
end

---One column of "name=value" pairs, for keys that are too many to have a column each.
local function joined(keys)
  local cells = {}
  for row in ipairs(keys[1].column.cells) do
    local parts = {}
    for _, placed in ipairs(keys) do
      local cell = placed.column.cells[row]
      if cell ~= "" then parts[#parts + 1] = placed.column.title .. "=" .. cell end
    end
    cells[row] = table.concat(parts, " ")
  end
  return measure { title = "case", key = true, cells = cells }
end

---The remarks on a row belong beside its time, so they end the first panel and not the last.
---@return Placed[][]
local function split(keys, others, room)
  local remarks = others[#others].column.role == "notes" and table.remove(others)
  local panels, reserved = { { table.unpack(keys) } }, 0
  if remarks then
    remarks.width = math.min(remarks.width, WIDEST_REMARKS)
    reserved = #GAP + remarks.width
  end
  for _, placed in ipairs(others) do
    local is_started = #panels[#panels] > #keys
    if is_started and total(panels[#panels]) + #GAP + placed.width + reserved > room then
      panels[#panels + 1], reserved = { table.unpack(keys) }, 0
    end
    placed.width = math.min(placed.width, room - total(panels[#panels]) - #GAP - reserved)
    table.insert(panels[#panels], placed)
  end
  if remarks then table.insert(panels[1], remarks) end
  return panels
end

---@return Placed[][]
local function panels_of(columns, room)
  local all, keys, others = {}, {}, {}
  for i, column in ipairs(columns) do
    all[i] = measure(column)
    table.insert(column.key and keys or others, all[i])
  end
  if total(all) <= room then return { all } end
  -- Wrapped keys are easier to read than a second table, as long as their columns stay wide enough.
  local left = room - (total(others) - #INDENT + #GAP)
  local share = (#keys == 1 and left >= 30) and left or WIDEST_KEYS
  if not narrow(keys, share) then
    keys = { joined(keys) }
    narrow(keys, left >= 30 and left or share)
  end
  return split(keys, others, room)
end

local spaces = setmetatable({}, {
  __index = function(known, count)
    known[count] = (" "):rep(count)
    return known[count]
  end,
})

---Adds the line of one row, and further lines for what its cells could not hold.
local function add_row(lines, panel, row, paint)
  local wrapped, height, level = {}, 1, 0
  while level < height do
    level = level + 1
    local parts, count, pending = {}, 0, #INDENT
    for i, placed in ipairs(panel) do
      local column = placed.column
      local cell = level > 1 and "" or row == 0 and column.title or column.cells[row]
      local width = width_of(cell)
      if width > placed.width then
        wrapped[i] = text.wrap(cell, placed.width)
        height = math.max(height, #wrapped[i])
      end
      if wrapped[i] then
        cell = wrapped[i][level] or ""
        width = width_of(cell)
      end
      local slack = placed.width - width
      if cell == "" then
        pending = pending + slack + #GAP
      else
        parts[count + 1] = spaces[column.right and pending + slack or pending]
        parts[count + 2] = paint and paint(cell, column, row) or cell
        count, pending = count + 2, column.right and #GAP or slack + #GAP
      end
    end
    lines[#lines + 1] = table.concat(parts)
  end
end

---Appends the table to `lines`.
---@param lines string[]
---@param columns Column[]
---@param room integer
---@param paint? Paint
function grid.add(lines, columns, room, paint)
  for i, panel in ipairs(panels_of(columns, room)) do
    if i > 1 then lines[#lines + 1] = "" end
    for row = 0, #columns[1].cells do
      add_row(lines, panel, row, paint)
    end
  end
end

return grid
