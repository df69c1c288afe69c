-- The one protected entry into a script's code. Whatever goes wrong comes back as a failure whose
-- message begins with the script's file and line. A script's chunk is named "@path"; the runner's
-- own are named "=path", and stay out of messages.
local protect = {}

---@class Failure
---@field status "failed"|"skipped"
---@field message string

local MOST_FRAMES = 8

---Errors that mean "skip". Their text is what a script's own pcall sees.
protect.SKIP = "skipped: "

---The script's frames on the stack, innermost first.
---@return { file: string, short: string, line: integer }[]
local function script_frames()
  local frames = {}
  for level = 2, 200 do
    local info = debug.getinfo(level, "Sl")
    if not info or #frames == MOST_FRAMES then break end
    if info.source:sub(1, 1) == "@" and info.currentline > 0 then
      frames[#frames + 1] =
        { file = info.source:sub(2), short = info.short_src, line = info.currentline }
    end
  end
  return frames
end

---@param problem any
---@param fallback string where to point when no frame of the script is on the stack
---@return Failure
local function describe(problem, fallback)
  local printable, text = pcall(tostring, problem)
  text = printable and text or "an error that cannot be shown"
  local where, reason = text:match("^([^\n]-)" .. protect.SKIP .. "(.*)")
  if where == "" or where and where:find ":%d+: $" then
    return { status = "skipped", message = where .. reason }
  end

  local frames, located, trace = script_frames(), nil, {}
  for _, frame in ipairs(frames) do
    -- Lua shortens a long path in its messages; the whole one is wanted.
    local prefix = ("%s:%d:"):format(frame.short, frame.line)
    if not located and text:sub(1, #prefix) == prefix then
      text, located = ("%s:%d:%s"):format(frame.file, frame.line, text:sub(#prefix + 1)), frame
    end
  end
  if not located and not text:find "^[^\n]-%.lua:%d+: " then
    located = frames[1]
    text = ("%s: %s"):format(located and located.file .. ":" .. located.line or fallback, text)
  end
  for _, frame in ipairs(frames) do
    local place = frame.file .. ":" .. frame.line
    if frame ~= located and not text:find(place .. ":", 1, true) then
      trace[#trace + 1] = "\n  called from " .. place
    end
  end
  return { status = "failed", message = text .. table.concat(trace) }
end

---Where a function of the script is defined.
---@param fn function
---@return string
function protect.place(fn)
  local info = debug.getinfo(fn, "S")
  return info.source:sub(2) .. (info.linedefined > 0 and ":" .. info.linedefined or "")
end

---A message handler that turns an error into a Failure, and passes one on unchanged.
---@param fallback string
---@return fun(problem: any): Failure
function protect.handler(fallback)
  return function(problem)
    if rawequal(getmetatable(problem), protect) then return problem end
    return setmetatable(describe(problem, fallback), protect)
  end
end

---Calls `fn`, and gives its first result, or nil and the failure.
---@param fallback string "file:line" for an error that has no better place
---@param fn function
---@return any result
---@return Failure? failure
function protect.call(fallback, fn, ...)
  local ok, result = xpcall(fn, protect.handler(fallback), ...)
  if ok then return result end
  -- Lua calls no handler when memory runs out.
  if type(result) == "table" then return nil, result end
  return nil, { status = "failed", message = ("%s: %s"):format(fallback, result) }
end

return protect
