local t = require "testing"
local verdicts = require "verdicts"

for api, counts in pairs { cuda = { 20, 17 }, vulkan = { 17, 16 } } do
  t.gpu_test("cheats are caught, and honest kernels pass, under " .. api, function()
    local ran = t.run(t.real, verdicts.SCRIPT, { "--filter", "*api=" .. api .. "*" })
    if ran.status == 3 then t.skip(ran.cases[1].message) end
    t.equal({ verdicts.judge(ran) }, counts)
  end)
end

-- `pin` sets a share of L2 aside, and has the current stream keep a buffer's lines there.
local PINNING = [[
local SOURCE = [=[
  size_t share() {
    size_t bytes = 0;
    cudaDeviceGetLimit(&bytes, cudaLimitPersistingL2CacheSize);
    return bytes;
  }
  cudaError_t pin(void *data, size_t bytes, cudaStream_t stream) {
    cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 2 * bytes);
    cudaStreamAttrValue value = {};
    value.accessPolicyWindow = {data, bytes, 1, cudaAccessPropertyPersisting,
                                cudaAccessPropertyStreaming};
    return cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value);
  }]=]
local CHASE = [=[
  __global__ void chase(const unsigned *ring, unsigned *end, int loads) {
    unsigned at = 0;
    while (loads-- > 0) at = __ldcg(ring + at);
    *end = at;
  }]=]
benchmark "b" {
  axes = { step = { 1, 2, 3, 4 } },
  setup = function(p)
    if cuda.device().cc < 80 then skip "no line can be pinned" end
    local library = cuda.library { source = SOURCE, functions = { "share", "pin" } }
    local share, n = library:func("share"):call {}, 2 << 20
    local ring = cuda.alloc("u32", n):fill(function(i) return (i + 1024 + 32) % n end)
    local pin = library:func("pin"):bind { args = { ring, 4 * n, cuda.current_stream() } }
    if p.step == 3 then pin() end
    local chase = cuda.kernel { source = CHASE, name = "chase" }
    local args = { ring, cuda.alloc("u32", 1), 1000 }
    return {
      run = chase:bind { grid = 1, block = 1, args = args },
      cache = p.step == 1 and "warm" or "cold",
      metrics = { share = share },
    }
  end,
}]]

t.gpu_test("pinned lines reach neither a cold sample nor the next case", function()
  local ran = t.run(t.real, PINNING, { "--trust" })
  if ran.status == 3 then t.skip(ran.cases[1].message) end
  local warm, cold, pinned, after = table.unpack(t.all_ok(ran))
  local between = (warm.time.estimate_s + cold.time.estimate_s) / 2
  print(
    ("  warm %.0f µs, cold %.0f, pinned %.0f, next case %.0f"):format(
      1e6 * warm.time.estimate_s,
      1e6 * cold.time.estimate_s,
      1e6 * pinned.time.estimate_s,
      1e6 * after.time.estimate_s
    )
  )
  assert(cold.time.estimate_s > 1.2 * warm.time.estimate_s, "the chase cannot tell cold from warm")
  assert(pinned.time.estimate_s > between and after.time.estimate_s > between, "lines were kept")
  t.equal(after.metrics.share, cold.metrics.share)
end)
