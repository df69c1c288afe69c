---@meta gpubench.cache
-- The compile cache, which is shut until it is opened.
local cache = {}

---@param folder string
---@param most_bytes integer
---@param run string the same for the workers of one run, which share failures too
function cache.open(folder, most_bytes, run) end

---What a compile does when another process is at work on the same; see CacheManner in cache.h.
---@param manner "wait"|"go on"|"give up"
function cache.set_manner(manner) end

---@return boolean whether one has given up for that since the last call
function cache.was_busy() end

---@return string? path of a folder that is removed however this process ends
function cache.temporary_folder() end

return cache
