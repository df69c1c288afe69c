-- What one launch of an empty kernel costs the host, by itself and as a node of a graph.

benchmark "launch" {
  description = "host time per launch, over many in a row",
  axes = {
    way = { { how = "plain" }, { how = "wait" }, { how = "graph", nodes = { 1, 10, 100, 1000 } } },
  },
  baseline = { how = "plain" },
  setup = function(p)
    local launch = cuda.kernel { file = "empty.cu", name = "empty" }:bind { grid = 1, block = 1 }
    local run = launch
    if p.how == "wait" then
      run = function()
        launch()
        cuda.sync()
      end
    elseif p.how == "graph" then
      run = cuda.graph(function()
        for _ = 1, p.nodes do
          launch()
        end
      end)
    end
    return { run = run, clock = "host", per = p.nodes }
  end,
}
