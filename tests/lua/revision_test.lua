-- The commit that a run records.
local json = require "gpubench.json"
local t = require "testing"

local SCRIPT = 'benchmark "b" { setup = function() return {} end }\n'

local function sh(folder, line)
  local git = "git() { command git -c user.name=t -c user.email=t@example.invalid \"$@\"; }; "
  local env = { GIT_CONFIG_GLOBAL = "/dev/null" }
  local ran = t.command { "sh", "-ec", git .. line, cwd = folder, env = env }
  t.equal(ran.status, 0, ran.stderr)
  return ran.stdout:match "%S*"
end

local function repository(flags)
  local folder = t.folder { ["it's a/b/s.lua"] = SCRIPT, ["it's a/k.cu"] = "// 1\n" } .. "/it's a"
  local line = "git init -q %s; git add .; git commit -qm first; git rev-parse HEAD"
  return folder, sh(folder, line:format(flags or ""))
end

local function recorded(path, env)
  local ran = t.command { t.sim, "run", path, "--format", "json", env = env }
  t.equal({ ran.status, ran.stderr }, { 0, "" })
  local script = json.decode(ran.stdout).scripts[1]
  return { script.commit, script.dirty }
end

t.test("a changed file or an untracked script is dirty, and other new files are not", function()
  local folder, commit = repository()
  sh(folder, "touch r.json k.cu; cp b/s.lua new.lua")
  t.equal(recorded(folder .. "/b/s.lua"), { commit, false })
  t.equal(recorded(folder .. "/new.lua"), { commit, true })
  sh(folder, "echo // 2 > k.cu")
  t.equal(recorded(folder .. "/b/s.lua"), { commit, true })
  sh(folder, "git add k.cu")
  t.equal(recorded(folder .. "/b/s.lua"), { commit, true })
end)

t.test("packed branches, detached heads, linked worktrees and SHA-256 are read", function()
  for _, flags in ipairs { "", "--object-format=sha256" } do
    local folder, commit = repository(flags)
    sh(folder, "git pack-refs --all; git worktree add -q ../linked; git worktree add -qd ../loose")
    local later = sh(folder, "git commit -qm second --allow-empty; git rev-parse HEAD")
    t.equal(recorded(folder .. "/b/s.lua"), { later, false })
    t.equal(recorded(folder .. "/../linked/b/s.lua"), { commit, false })
    t.equal(recorded(folder .. "/../loose/b/s.lua"), { commit, false })
  end
end)

t.test("without git there is still the commit, and before the first commit nothing", function()
  local folder, commit = repository()
  local tools = t.folder()
  sh(tools, "for tool in mktemp mkdir rm env timeout; do ln -s $(command -v $tool) .; done")
  t.equal(recorded(folder .. "/b/s.lua", { PATH = tools }), { commit })
  t.equal(recorded(folder .. "/b/s.lua", { PATH = t.folder() }), { commit })
  sh(folder, "git checkout -q --orphan unborn")
  t.equal(recorded(folder .. "/b/s.lua"), {})
end)

t.test("a repository's configuration runs nothing, and its index is not written", function()
  local folder, commit = repository()
  sh(folder, [[echo '* filter=mark' > .git/info/attributes; cp .git/info/attributes .gitattributes
    git config filter.mark.clean 'touch filtered; cat'; git config core.fsmonitor 'touch watched #'
    touch -d yesterday k.cu]])
  local index = t.read(folder .. "/.git/index")
  t.equal(recorded(folder .. "/b/s.lua"), { commit, false })
  t.equal({ t.read(folder .. "/filtered"), (t.read(folder .. "/watched")) }, {})
  t.equal(t.read(folder .. "/.git/index"), index)
  sh(folder, "git status; test -e filtered; test -e watched")
end)
