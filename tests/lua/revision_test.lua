-- The commit that a run records.
local json = require "gpubench.json"
local t = require "testing"

local SCRIPT = 'benchmark "b" { setup = function() return {} end }\n'

-- NEW_GIT may name a folder with a git that has reftables.
local PATH = (os.getenv "NEW_GIT" and os.getenv "NEW_GIT" .. ":" or "") .. os.getenv "PATH"

local function sh(folder, line)
  local git = "git() { command git -c user.name=t -c user.email=t@example.invalid \"$@\"; }; "
  local env = { GIT_CONFIG_GLOBAL = "/dev/null", PATH = PATH }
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
  local ran = t.command { t.sim, "run", path, "--format", "json", env = env or { PATH = PATH } }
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

-- A file with a new time is compared by its contents, as all are in a clone that was just made.
local AGE = "touch -d yesterday *.* b/*"

t.test("a clean clone whose line ends were converted is clean", function()
  local folder, commit = repository()
  sh(folder, "git clone -q -c core.autocrlf=true . ../clone; cd ../clone; " .. AGE)
  local clone = folder .. "/../clone"
  t.equal(t.read(clone .. "/k.cu"), "// 1\r\n")
  t.equal(recorded(clone .. "/b/s.lua"), { commit, false })
  sh(folder, "git clone -q . ../other; cd ../other; rm k.cu")
  sh(folder .. "/../other", "git -c core.autocrlf=true checkout k.cu; " .. AGE)
  local home = t.folder { [".gitconfig"] = "[core]\nautocrlf\n" }
  t.equal(recorded(folder .. "/../other/b/s.lua", { HOME = home }), { commit, false })
  t.write(clone .. "/k.cu", "// 2\r\n")
  t.equal(recorded(clone .. "/b/s.lua"), { commit, true })
end)

t.test("files of Git LFS are clean until they change, fetched or not", function()
  local version = t.command { "git", "lfs", "version", env = { PATH = PATH } }
  if version.status ~= 0 then t.skip "no Git LFS" end
  local folder = repository()
  local commit = sh(folder, [[git lfs install --local >&2; git lfs track '*.bin' >&2
    echo data > "-a 'b'.bin"; echo more > absent.bin; touch empty.bin
    git add .; git commit -qm data
    rm absent.bin; GIT_LFS_SKIP_SMUDGE=1 git checkout -q absent.bin
    touch -d yesterday ./*.bin; git rev-parse HEAD]])
  t.contains(t.read(folder .. "/absent.bin"), "oid sha256:")
  t.equal(recorded(folder .. "/b/s.lua"), { commit, false })
  t.write(folder .. "/-a 'b'.bin", "date\n")
  t.equal(recorded(folder .. "/b/s.lua"), { commit, true })
end)

t.test("a file that only the repository's own filter can compare leaves the answer open", function()
  local folder = repository()
  local commit = sh(folder, [[git config filter.upper.clean 'tr a-z A-Z'
    echo '*.txt filter=upper' > .gitattributes; echo text > a.txt; git add .; git commit -qm more
    ]] .. AGE .. "; git rev-parse HEAD")
  t.equal(recorded(folder .. "/b/s.lua"), { commit })
  sh(folder, "echo // 2 > k.cu")
  t.equal(recorded(folder .. "/b/s.lua"), { commit, true })
end)

t.test("a repository with reftables has its commit, in a linked worktree too", function()
  local usage = t.command { "git", "init", "-h", env = { PATH = PATH } }
  if not (usage.stdout .. usage.stderr):find "ref%-format" then t.skip "git is too old" end
  for _, flags in ipairs { "", "--object-format=sha256" } do
    local folder, commit = repository("--ref-format=reftable " .. flags)
    sh(folder, "git worktree add -q ../linked")
    local later = sh(folder, "git commit -qm second --allow-empty; git rev-parse HEAD")
    sh(folder, "git config core.fsmonitor 'touch watched #'; echo // 2 > k.cu")
    t.equal(recorded(folder .. "/b/s.lua"), { later, true })
    t.equal(recorded(folder .. "/../linked/b/s.lua"), { commit, false })
    t.equal(t.read(folder .. "/watched"), nil)
  end
end)
