---@meta gpubench.process
local process = {}

---One end of the socket between the runner and a child.
---@class Link
local Link = {}

---@param bytes string
---@return true? sent nil when the other end has gone
function Link:write(bytes) end

---@param wait? boolean
---@return string? bytes what has arrived, perhaps nothing; nil when the other end has gone
function Link:read(wait) end

---Makes a link, and sends its far end over this one, for `process.answer_offer`.
---@return Link?
function Link:offer() end

---Names the process that has taken an offered link.
---@param pid integer
---@return boolean is_child of this process, as it must be
function Link:adopt(pid) end

---Tells the other end that nothing more will come.
function Link:hang_up() end

---@return boolean
function Link:has_ended() end

---Kills the child and all that it started, without waiting.
function Link:kill() end

---Stops the child and all that it started, or lets them go on.
---@param paused boolean
function Link:pause(paused) end

---A child that has not ended is killed, and not waited for.
---@return integer code its exit status, or the signal that ended it
---@return string? signal that signal's description
function Link:close() end

---A program that starts another, which is named after its own arguments.
---@class Launcher
---@field words string[] its path and arguments
---@field environment string[] more variables, each as NAME=VALUE
---@field output file* gets its stdout, at the file's end

---Starts this program again with one argument. The child's stdout is stderr, and neither it nor
---what it starts can outlive this process.
---@param argument string
---@param launcher? Launcher
---@return Link?
---@return string? problem
function process.spawn(argument, launcher) end

---@return Link? link nil unless `process.spawn` started this process
function process.parent() end

---After a fork, both processes call this about the link that was offered to them.
---@param link Link to the parent
---@param takes boolean whether it is to lead over the offered link from now on
---@return integer? pid of this process, if it takes it
function process.answer_offer(link, takes) end

---While this is on, a descendant whose parent exits becomes a child of this process.
---@param on boolean
function process.adopt_orphans(on) end

---Sleeps until one of the links can be read, a signal comes or the time is up.
---@param links Link[]
---@param seconds number
function process.wait_for_input(links, seconds) end

---From now on SIGINT, SIGTERM and SIGHUP are only noted, for `process.interruption`.
function process.catch_signals() end

---@return integer? signal the first that was caught
function process.interruption() end

---@return integer count how often this process was continued after a stop, since the first call
function process.continuations() end

---@return number seconds on a monotonic clock
function process.now() end

---@return integer count that this process may run on
function process.cores() end

---Gives this process, and those that it starts, the lowest priority.
function process.give_way() end

---@param bytes integer
function process.limit_heap(bytes) end

---A full heap is given a little more room, in which to report that.
---@return boolean refused whether the limit has refused an allocation since it was last set
function process.heap_was_full() end

return process
