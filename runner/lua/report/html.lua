-- One page that needs no network. What must be read first is plain HTML; the tables and charts are
-- drawn by the scripts of page/ from the same columns as the other formats, a screenful at a time.
local cards = require "results.cards"
local embedded = require "gpubench.embedded"
local json = require "gpubench.json"
local outline = require "report.outline"
local page_data = require "report.page_data"
local revision = require "results.revision"
local text = require "common.text"
local units = require "common.units"

local html = {}

local NONE = {}
local MOST_NAMES, MOST_OPEN, MOST_DRAWN = 6, 10, 500
local FACT_UNITS = {
  memory = units.memory,
  l2_bytes = units.memory,
  peak_bytes_per_s = units.bytes_per_s,
  peak_flops_per_s = units.flops_per_s,
}
local ENTITIES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;", ["\0"] = "" }

local PAGE = [[
<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline';
    img-src data:">
<link rel="icon" href="data:,">
<title>gpubench: %s</title>
<style>
%s</style>
</head>
<body>
%s
<script id="data" type="application/json">%s</script>
<script>
/* The licence of Chart.js:
 %s*/
%s</script>
<script>
"use strict";
%s</script>
</body>
</html>
]]

local function escape(value)
  return (text.utf8(tostring(value)):gsub('[&<>"\0]', ENTITIES))
end

---Gives a list of pieces, and a function that adds to it. The arguments fill `markup`, escaped.
---@return string[]
---@return fun(markup: string, ...: any)
local function writer()
  local pieces = {}
  return pieces,
    function(markup, ...)
      local values = { ... }
      for i, value in ipairs(values) do
        values[i] = escape(value)
      end
      pieces[#pieces + 1] = markup:format(table.unpack(values))
    end
end

local function asset(name)
  return assert(embedded.read("runner/lua/report/page/" .. name))
end

local function page(title, body, data, scripts)
  local code = {}
  for i, name in ipairs(scripts) do
    code[i] = asset(name .. ".js")
  end
  -- With no "<" left, nothing in the data can end its element.
  local encoded = json.encode(data, false, units.MEASURED_DIGITS):gsub("<", "\\u003c")
  local library = assert(embedded.read "chart.min.js"):gsub("\n//# sourceMappingURL=%S*", "")
  local licence = assert(embedded.read "chart.licence"):match "Permission.*"
  return PAGE:format(
    escape(title),
    asset "style.css",
    table.concat(body, "\n"),
    encoded,
    licence,
    library,
    table.concat(code, "\n")
  )
end

local function message_of(message)
  return table.concat(text.lines(message), "\n")
end

---Viewers of CI artefacts often block scripts; they get the terminal's tables.
local function add_fallback(add, record, kind)
  local shown = #record.cases <= MOST_DRAWN and require("report.terminal")[kind](record, NONE)
  add("<noscript><pre>%s</pre></noscript>", shown or "This page's tables need scripts.")
end

local function add_causes(add, whole, title, causes)
  if #causes == 0 then return end
  local kind = title:lower()
  add(
    '<details class="causes %s"%s><summary>%s (%s)</summary>',
    kind,
    #causes <= MOST_OPEN and " open" or "",
    title,
    #causes
  )
  for _, cause in ipairs(causes) do
    local label = cause.status == "warning" and ("[%d]"):format(cause.number) or cause.status
    local names = text.line(table.concat(outline.who(whole, cause, MOST_NAMES), ", "))
    add(
      '<div class="cause"><p><b>%s</b> %s</p><pre>%s</pre></div>',
      label,
      names,
      message_of(cause.message)
    )
  end
  add "</details>"
end

local function add_facts(add, title, facts)
  if next(facts) == nil then return end
  add('<div class="facts"><h3>%s</h3><dl>', title)
  for _, key in ipairs(text.sorted_keys(facts)) do
    local value = facts[key]
    local show = type(value) == "table" and json.encode or math.type(value) and FACT_UNITS[key]
    add("<dt>%s</dt><dd>%s</dd>", key, (show or units.metric)(value))
  end
  add "</dl></div>"
end

local function add_machine(add, run)
  add_facts(add, run.name or "Host", run.machine or NONE)
  for _, device in ipairs(run.devices or NONE) do
    add_facts(add, cards.name(device), device)
  end
  add_facts(add, "Options", run.options or NONE)
end

local function add_provenance(add, results)
  add '<section id="machine"><h2>Machine</h2><div class="cards">'
  add_machine(add, results)
  add "</div>"
  for i, part in ipairs(results.parts or NONE) do
    add('<details><summary>Merged run %s</summary><div class="cards">', i)
    add_machine(add, part)
    add "</div></details>"
  end
  add '</section><section id="scripts"><h2>Scripts</h2>'
  for _, script in ipairs(results.scripts or NONE) do
    add(
      '<details><summary>%s%s</summary><pre class="source">\n%s</pre></details>',
      script.path or script.name,
      script.commit and " at " .. revision.name(script) or "",
      script.source or ""
    )
  end
  add "</section>"
end

---@param results Results
---@return string
function html.results(results)
  local whole, body, add = outline.of(results), writer()
  local machine = results.machine or NONE
  add('<header><p class="brand">gpubench</p><h1>%s</h1>', outline.tally(whole))
  for _, device in ipairs(results.devices or NONE) do
    add("<p>%s</p>", cards.describe(device))
  end
  add('<p class="quiet">%s %s</p>', machine.host or "", machine.started or "")
  if results.complete == false then add('<p class="notice">%s</p>', outline.incomplete(results)) end
  add_causes(add, whole, "Failures", whole.failures)
  add_causes(add, whole, "Warnings", whole.warnings)
  add_causes(add, whole, "Skipped", whole.skips)
  add "</header><main></main>"
  add_fallback(add, results, "results")
  add_provenance(add, results)
  return page(
    outline.tally(whole),
    body,
    page_data.results(whole),
    { "common", "table", "charts", "plot", "distribution", "roofline", "search", "results" }
  )
end

---@param comparison Comparison
---@return string
function html.comparison(comparison)
  local changes = require "report.changes"
  local found, body, add = changes.of(comparison), writer()
  add(
    '<header><p class="brand">gpubench compare</p><h1 class="%s">%s</h1>',
    comparison.exit_status == 0 and "good" or "bad",
    changes.conclusion(comparison)
  )
  for _, line in ipairs(changes.summary(comparison)) do
    add("<p>%s</p>", line)
  end
  add(
    '<p class="quiet">%s<br>%s</p>',
    changes.side(comparison, "base"),
    changes.side(comparison, "new")
  )
  for _, difference in ipairs(comparison.differences) do
    add('<p class="notice">%s</p>', difference)
  end
  add '</header><main></main><section id="notes">'
  for number, footnote in ipairs(found.footnotes) do
    add("<pre>[%s] %s</pre>", number, message_of(footnote))
  end
  if comparison.settle then
    add("<p>%s</p><pre>%s</pre>", changes.HOW_TO_SETTLE, message_of(comparison.settle))
  end
  add "</section>"
  add_fallback(add, comparison, "comparison")
  add '<section id="machine"><h2>Machines</h2><div class="cards">'
  add_machine(add, comparison.base)
  add '</div><div class="cards">'
  add_machine(add, comparison.new)
  add "</div></section>"
  return page(
    changes.conclusion(comparison),
    body,
    page_data.comparison(comparison, found),
    { "common", "table", "charts", "comparison" }
  )
end

return html
