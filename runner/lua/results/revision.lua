-- The commit of each script's git repository, and whether its tree differs from that commit.
-- A repository's configuration can name programs for git to run, and a script may have come with a
-- repository. So the commit is read from the files, and git never sees that configuration.
local files = require "gpubench.files"

local revision = {}

---@class Revision
---@field commit string
---@field dirty? boolean unknown without git, or when git took too long

---@class Repository
---@field root string
---@field own string the folder with HEAD and the index
---@field common string the folder with the objects and branches; another for a linked worktree

local MOST_LINKS = 5
local SHORT_DIGITS = 10

---Git gets a folder of its own that holds only HEAD, and borrows the index and the objects. It
---prints what has changed, then the scripts that it does not track, then a last line if all went
---well. It stays out of submodules, which have configurations too.
local CHANGES = [[
exec 2>/dev/null </dev/null
root=$1 own=$2 common=$3 commit=$4; shift 4
stand_in=$(mktemp -d) || exit
trap 'rm -rf "$stand_in"' EXIT
mkdir "$stand_in/refs"
echo "$commit" > "$stand_in/HEAD"
[ ${#commit} = 40 ] || printf '%s\n' '[core]' repositoryFormatVersion=1 \
  '[extensions]' objectFormat=sha256 > "$stand_in/config"
ask() {
  env -i PATH="$PATH" GIT_CONFIG_NOSYSTEM=1 GIT_DIR="$stand_in" GIT_WORK_TREE="$root" \
    GIT_INDEX_FILE="$own/index" GIT_OBJECT_DIRECTORY="$common/objects" \
    timeout 1 git -C "$root" -c core.fileMode=false --no-optional-locks --literal-pathspecs "$@"
}
ask status --porcelain --no-renames --untracked-files=no --ignore-submodules=dirty &&
  ask ls-files --others -- "$@" && echo .]]

---@param path string
---@return string text empty unless it is a regular file
local function read(path)
  local file <close> = files.kind(path) == "file" and io.open(path, "rb") or nil
  return file and file:read "a" or ""
end

local function resolve(folder, path)
  return path:find "^/" and path or folder .. "/" .. path
end

---@param path string of a file, absolute
---@return Repository?
local function repository_of(path)
  local root = path:match "^(.*)/"
  if not root then return nil end
  local own = resolve(root, read(root .. "/.git"):match "^gitdir: ([^\r\n%z]+)" or ".git")
  if files.kind(own .. "/HEAD") ~= "file" then return repository_of(root) end
  local common = resolve(own, read(own .. "/commondir"):match "^[^\r\n%z]+" or ".")
  return { root = root .. "/", own = own, common = common }
end

---@param repository Repository
---@param name string such as refs/heads/main
---@return string
local function read_reference(repository, name)
  local loose = read(repository.common .. "/" .. name)
  if loose ~= "" then return loose end
  local packed = read(repository.common .. "/packed-refs")
  local gap = packed:find(" " .. name .. "\n", 1, true)
  return gap and packed:sub(math.max(gap - 64, 1), gap - 1):match "%x*$" or ""
end

---@param repository Repository
---@return string? commit none before the first
local function head_of(repository)
  local head = read(repository.own .. "/HEAD")
  for _ = 1, MOST_LINKS do
    local name = head:match "^ref: (refs/%S+)"
    if name then head = read_reference(repository, name) end
  end
  local commit = head:match "^(%x+)%s*$"
  return commit and (#commit == 40 or #commit == 64) and commit or nil
end

---@param repository Repository
---@param commit string
---@param paths string[] of its scripts
---@return boolean?
local function is_dirty(repository, commit, paths)
  local words = { repository.root, repository.own, repository.common, commit, table.unpack(paths) }
  for i, word in ipairs(words) do
    words[i] = "'" .. word:gsub("'", [['\'']]) .. "'"
  end
  local pipe <close> = io.popen(("set -- %s\n%s"):format(table.concat(words, " "), CHANGES))
  local changes = pipe and pipe:read "a" or ""
  if changes == "" then return nil end
  return changes ~= ".\n"
end

---Bundled scripts, and those outside a repository, have none.
---@param scripts ScriptFile[]
---@return table<string, Revision> by the script's name
function revision.of(scripts)
  local groups, revisions = {}, {}
  for _, script in ipairs(scripts) do
    local path = not script.bundled and files.real_path(script.path)
    local repository = path and repository_of(path)
    if repository then
      local group = groups[repository.root] or { repository = repository, paths = {}, names = {} }
      groups[repository.root] = group
      table.insert(group.paths, path)
      table.insert(group.names, script.name)
    end
  end
  for _, group in pairs(groups) do
    local commit = head_of(group.repository)
    local found = commit
      and { commit = commit, dirty = is_dirty(group.repository, commit, group.paths) }
    for _, name in ipairs(group.names) do
      revisions[name] = found
    end
  end
  return revisions
end

---@param results Results
---@param revisions table<string, Revision>
function revision.record(results, revisions)
  for _, script in ipairs(results.scripts) do
    local found = revisions[script.name] or {}
    script.commit, script.dirty = found.commit, found.dirty
  end
end

---Such as "1a2b3c4d5e-dirty", as git describes it.
---@param found Revision|ResultScript with a commit
---@return string
function revision.name(found)
  return found.commit:sub(1, SHORT_DIGITS) .. (found.dirty and "-dirty" or "")
end

return revision
