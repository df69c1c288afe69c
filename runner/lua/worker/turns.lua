-- Makes runs that share a card take turns, case by case, through lock files named for the card.
local files = require "gpubench.files"

local turns = {}

---Whoever is next holds `queue`, so a run that has just had its turn cannot take another first.
---@type table<string, { card: file*, queue: file* }>
local locks = {}

---@type table<string, file*>
local held = {}

---@param uuid string
---@return { card: file*, queue: file* }?
---@return string? problem
local function open_locks(uuid)
  if not locks[uuid] then
    local stem = (os.getenv "GPUBENCH_LOCKS" or "/tmp") .. "/gpubench-" .. uuid:gsub("[^%w-]", "")
    local card, problem = files.open_shared(stem .. ".lock")
    if not card then return nil, problem end
    local queue, queue_problem = files.open_shared(stem .. ".queue")
    if not queue then return nil, queue_problem end
    locks[uuid] = { card = card, queue = queue }
  end
  return locks[uuid]
end

---Returns when the card is this process's own, or with a warning that it may not be.
---@param uuid string
---@param on_wait fun(waiting: boolean)
---@return string? warning
function turns.take(uuid, on_wait)
  if held[uuid] then return nil end
  local lock, problem = open_locks(uuid)
  if not lock then return ("other runs on this card cannot be kept out (%s)"):format(problem) end
  local taken = files.lock(lock.queue, "try") and files.lock(lock.card, "try")
  -- Waiting for one card while holding another could go on for ever.
  if not taken and not next(held) then
    on_wait(true)
    taken = files.lock(lock.queue, "wait") and files.lock(lock.card, "wait")
    on_wait(false)
  end
  files.lock(lock.queue, "release")
  if not taken then return "another gpubench run may have used this card at the same time" end
  held[uuid] = lock.card
end

function turns.release()
  for uuid, file in pairs(held) do
    files.lock(file, "release")
    held[uuid] = nil
  end
end

return turns
