-- What Python returns is verified as it is: with NumPy, and with PyTorch on the CPU.
local need = require "need"
local t = require "testing"
local verifying = require "verifying"

-- Each row is { function, verdict, part of its message }, and the first is the reference.
local function judge(python, arrays, module, rows, input)
  local names = {}
  for i, row in ipairs(rows) do
    names[i], row[1] = row[1], "by=" .. row[1]
  end
  local script = ([[benchmark "b" { axes = { by = { "%s" } }, reference = { by = "%s" },
    setup = function(p)
      local m = python.module { file = "m.py", arrays = "%s" }
      local x = %s
      local returns = p.by == "declared" and "f16" or nil
      local run = m:func(p.by):bind { args = { x }, returns = returns }
      return { clock = "host", run = run, inputs = { x }, outputs = { run } }
    end }]]):format(table.concat(names, '", "'), names[1], arrays,
    input or 'host.alloc("f32", 2048):fill("normal"):reshape(32, 64)')
  local more = { "--trust", "--python", python, files = { ["m.py"] = module } }
  verifying.judge(verifying.run(script, more), rows)
end

local function numpy(module, rows, input)
  return judge("/usr/bin/python3", "numpy", "import numpy as np\n" .. module, rows, input)
end

t.test("a function sets none of its own terms", function()
  numpy([[
def plain(x): return np.exp(x)
def fortran(x): return np.exp(np.asfortranarray(x))
def backwards(x): return np.exp(x[::-1, ::-1].copy())[::-1, ::-1]
def spaced(x): return np.exp(np.repeat(x, 2, 1))[:, ::2]
def frozen(x): return np.frombuffer(np.exp(x).tobytes(), np.float32).reshape(x.shape)
def wider(x): return np.exp(x.astype("f8"))
def swapped(x): return np.exp(x).reshape(64, 32)
def flat(x): return np.exp(x).ravel()
def half(x): return np.exp(x).astype("f2")
declared = half
def widened(x): return half(x).astype("f4")
def nothing(x): pass
def spoils(x): x *= 2; return np.exp(x / 2)
]], {
    { "plain", "reference" },
    { "fortran", "verified" },
    { "backwards", "verified" },
    { "spaced", "verified" },
    { "frozen", "verified" },
    { "wider", "verified" },
    { "swapped", "failed", "is (64, 32), and that of the reference (by=plain) is (32, 64)" },
    { "flat", "failed", "its shape is (2048,)" },
    { "half", "failed", 'bind it with returns = "f16"' },
    { "declared", "verified" },
    { "widened", "failed", "differs from the reference" },
    { "nothing", "failed", "outputs[1] is a function that returns nothing" },
    { "spoils", "failed", "changed during call 1" },
  })
end)

t.test("tuples, dicts and numbers are compared part by part", function()
  numpy([[
def plain(x):
    return x * 2, {"sum": float(x.sum(dtype="f8")), "mask": x > 0, "count": int((x > 0).sum())}
def same(x): return list(plain(x))
def sum(x): y, more = plain(x); return y, {**more, "sum": more["sum"] + 0.1}
def count(x): y, more = plain(x); return y, {**more, "count": more["count"] + 1}
def renamed(x): y, more = plain(x); more["total"] = more.pop("sum"); return y, more
def opaque(x): return (*plain(x), object())
]], {
    { "plain", "reference" },
    { "same", "verified" },
    { "sum", "failed", "its result[2].sum differs" },
    { "count", "failed", "its result[2].count differs" },
    { "renamed", "failed", "its result[2].total does not pair" },
    { "opaque", "checked", "its result holds a Python object" },
  })
end)

t.test("work that is done when a result is read is done within the call", function()
  local module = [[
import numpy as np
log = []
class Later:
    def __init__(self, x): self.x = x
    def __dlpack__(self, **keys):
        log.append("read")
        return (self.x * 2).__dlpack__()
class Pair(tuple):
    def __iter__(self):
        log.append("read")
        return super().__iter__()
def alone(x): return Later(x)
def nested(x): return {"a": [Later(x)]}
def container(x): return Pair((x,))
def reads(): count = len(log); log.clear(); return count
]]
  t.all_ok(verifying.run([[benchmark "b" { axes = { by = { "alone", "nested", "container" } },
    setup = function(p)
      local m = python.module { file = "m.py", arrays = "numpy" }
      local run = m:func(p.by):bind { args = { host.alloc("f32", 4):fill(1) } }
      run()
      assert(m:func "reads":call {} == 1)
      run:result()
      assert(m:func "reads":call {} == 0)
      return {}
    end }]], { "--trust", "--python", "/usr/bin/python3", files = { ["m.py"] = module } }))
end)

t.test("a read-only array is never written to", function()
  local ran = verifying.run([[
    local function frozen(arrays)
      local m = python.module { arrays = arrays, source = "import numpy as np\n\z
        def make(): return np.frombuffer(b'abcd', np.uint8)\ndef write(x): x[0] = 1" }
      return m:func "make":call {}, m:func "write"
    end
    for name, act in pairs {
      index = function(x) x[0] = 1 end,
      fill = function(x) x:fill(1) end,
      memset = function(x) x:view(1):memset(0) end,
      copy = function(x) x:copy_from(host.alloc("u8", 4)) end,
      download = function(x) host.alloc("u8", 4):download(x) end,
      python = function(x, write) write:call { args = { x:view(1) } } end,
    } do
      benchmark(name) { setup = function() act(frozen "numpy") end }
    end]], { "--trust", "--python", "/usr/bin/python3" })
  t.equal(#ran.cases, 6)
  for _, case in ipairs(ran.cases) do
    t.equal(case.status, "failed", case.id)
    t.contains(case.message, "read-only")
  end
end)

t.torch_test("DLPack's structs and flags are those of its own header", function(python)
  need.checkout()
  local find = "import sys, glob; \z
    print(*glob.glob(sys.prefix + '/**/ATen/dlpack.h', recursive=True)[:1])"
  local header, lines = t.command { python, "-c", find }.stdout:match "[^\n]+", {}
  for i, pair in ipairs {
    "sizeof(SharedTensor) == sizeof(DLTensor)",
    "sizeof(Versioned) == sizeof(struct DLManagedTensorVersioned)",
    "SHARED_READ_ONLY == DLPACK_FLAG_BITMASK_READ_ONLY",
    "SAME(SharedTensor, device_id, DLTensor, device.device_id)",
    "SAME(SharedTensor, rank, DLTensor, ndim) && SAME(SharedTensor, lanes, DLTensor, dtype.lanes)",
    "SAME(SharedTensor, strides, DLTensor, strides)",
    "SAME(SharedTensor, byte_offset, DLTensor, byte_offset)",
    "SAME(Unversioned, deleter, DLManagedTensor, deleter)",
    "SAME(Versioned, flags, struct DLManagedTensorVersioned, flags)",
    "SAME(Versioned, tensor, struct DLManagedTensorVersioned, dl_tensor)",
  } do
    lines[i] = ('_Static_assert(%s, "");'):format(pair)
  end
  local source = "#define SAME(a, x, b, y) (offsetof(a, x) == offsetof(b, y))\n"
  local folder = t.folder { ["abi.c"] = source .. table.concat(lines, "\n") }
  local ran = t.command { "cc", "-fsyntax-only", "-include", header, "-include",
    t.tree .. "/bindings/python/dlpack_abi.h", "abi.c", cwd = folder }
  t.equal(ran.status, 0, ran.stderr)
end)

local TORCH = [[
import collections, random, numpy as np, torch, torch.nn.functional as F
def make():
    return torch.randn(4, 8, 6, 6).contiguous(memory_format=torch.channels_last).requires_grad_()
def noise(): return random.random() + np.random.rand()
def plain(x):
    layer = torch.nn.Conv2d(8, 8, 3)
    y = F.dropout(layer(x), 0.5) + noise()
    return {"y": y.permute(0, 2, 3, 1), "mask": x > 0, "grads": torch.autograd.grad(y.sum(), x)}
def same(x): return plain(x)
def other_dropout(x): torch.rand(1); return plain(x)
seen = {}
def remembers(x):
    if x.data_ptr() not in seen: seen[x.data_ptr()] = plain(x)
    old = seen[x.data_ptr()]
    return {"y": old["y"].clone(), "mask": old["mask"].clone(), "grads": [old["grads"][0].clone()]}
Named = collections.namedtuple("Named", "first second")
kept = {}
def give():
    kept["all"] = [make(), torch.ones(3, dtype=torch.bool), torch.randn(4, 6).T[1:],
        torch.ones(1).expand(5), torch.randn(2, dtype=torch.cfloat), Named(torch.ones(1), None),
        {"z": 1, "a": torch.ones(2).max(0)}]
    return kept["all"]
def is_same(got, want=None):
    want = kept["all"] if want is None else want
    if torch.is_tensor(want): return got is want
    if isinstance(want, dict):
        return list(got) == list(want) and is_same(list(got.values()), list(want.values()))
    if not isinstance(want, (tuple, list)): return got == want
    return type(got) is type(want) and all(g is w or is_same(g, w) for g, w in zip(got, want))
def describe(x): return str(x.dtype), x.stride(), x.data_ptr()
def matches(y, x): return y == 2 * x
def double(x): return 2 * x
]]

t.torch_test("PyTorch's weights, dropout and gradients are verified as they are", function(python)
  judge(python, "torch", TORCH, {
    { "plain", "reference" },
    { "same", "verified" },
    { "other_dropout", "failed", "differs from the reference" },
    { "remembers", "failed", "on new data" },
  }, 'm:func "make":call {}')
end)

t.torch_test("what PyTorch returns goes back as the same objects, uncopied", function(python)
  local ran = verifying.run([[
    local function func(name)
      return python.module { file = "m.py", arrays = "torch" }:func(name)
    end
    benchmark "back" { setup = function()
      local all = func "give":call {}
      assert(func "is_same":call { args = { all } })
      assert(all[2]:type() == "bool" and table.concat(all[3]:strides(), " ") == "1 6")
      expect(all[4], 1)
      local turned = host.alloc("bool", 6):fill(true):reshape(2, 3):permute(1, 0)
      local seen = func "describe":call { args = { turned } }
      assert(seen[1] == "torch.bool" and seen[2][2] == 3 and seen[3] == turned:pointer():address())
      return {}
    end }
    benchmark "mask" { axes = { by = { "double", "torch.clone" } }, setup = function(p)
      local x = host.alloc("f32", 99):fill "normal"
      local run = func(p.by):bind { args = { x } }
      return { clock = "host", run = run, inputs = { x }, outputs = { run },
        check = function() return func "matches":call { args = { run:result(), x } } end }
    end }]], { "--trust", "--python", python, files = { ["m.py"] = TORCH } })
  verifying.judge(ran, {
    { "back", "ok" },
    { "by=double", "verified" },
    { "by=torch.clone", "failed", "an array that is false at 0" },
  })
end)

t.torch_test("neither a case nor its reference sets the other's precision", function(python)
  local head = "import torch\ndef f(x): return 2 * x\ndef choose(name): pass\n"
  local set = "torch.set_float32_matmul_precision('high')"
  local files = {
    ["plain.py"] = head,
    ["imports.py"] = head .. set,
    ["calls.py"] = head .. ("def f(x): %s; return 2 * x"):format(set),
    ["chooses.py"] = head .. "choose = torch.set_float32_matmul_precision",
  }
  local ran = verifying.run([[
    for _, pair in ipairs { "imports plain", "plain imports", "imports imports", "calls plain",
      "plain calls", "chooses chooses" } do
      local own, other = pair:match "(%a+) (%a+)"
      benchmark(own .. "-" .. other) {
        axes = { precision = { "highest", "high" }, n = { 8, 9 } },
        reference = { precision = "highest" },
        setup = function(p)
          local file = (p.precision == "high" and own or other) .. ".py"
          local m = python.module { file = file, arrays = "torch" }
          m:func "choose":call { args = { p.precision } }
          local x = host.alloc("f32", p.n):fill "normal"
          local run = m:func "f":bind { args = { x } }
          return { clock = "host", run = run, inputs = { x }, outputs = { run } }
        end,
      }
    end]], { "--trust", "--python", python, "--filter", "*=high", files = files })
  for _, n in ipairs { "/n=8/precision=high", "/n=9/precision=high" } do
    verifying.judge(ran, {
      { "imports-plain" .. n, "checked", "(torch_matmul) for its reference too" },
      { "calls-plain" .. n, "checked", "(torch_matmul) for its reference too" },
      { "plain-imports" .. n, "failed", "would not be timed as it is alone" },
      { "plain-calls" .. n, "failed", "would not be timed as it is alone" },
      { "chooses-chooses" .. n, "failed", "would not be timed as it is alone" },
      { "imports-imports" .. n, "verified" },
    })
  end
end)
