-- Which gpubench this is.
local embedded = require "gpubench.embedded"

return {
  NUMBER = "0.3.0",
  ---The git commit that it was built from; nil for a tree without git.
  ---@type string?
  COMMIT = assert(embedded.read "commit"):match "%x+",
}
