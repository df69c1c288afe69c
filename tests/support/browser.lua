-- Opens a page in headless Chromium, and runs a script in it.
local json = require "gpubench.json"
local t = require "testing"

local browser = {}

local FLAGS = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync "
  .. "--disable-background-networking --disable-component-update --window-size=1400,900"

local BEFORE = [[<script>
const problems = [];
addEventListener("error", event => problems.push(event.message));
addEventListener("securitypolicyviolation", event => problems.push(event.blockedURI));
</script>]]

local AFTER = [[<script>
const $ = (query, root = document) => root.querySelector(query);
const $$ = (query, root = document) => [...root.querySelectorAll(query)];
const texts = (query, root) => $$(query, root).map(node => node.textContent);
const chartIn = root => Chart.getChart($("canvas", root));
const type = words => Object.assign($("input"), { value: words }).dispatchEvent(new Event("input"));
const choose = (select, name) => {
  select.selectedIndex = texts("option", select).indexOf(name);
  select.dispatchEvent(new Event("change"));
};
let answer;
try { answer = (() => { %s })(); } catch (error) { problems.push(error.stack); }
const reply = encodeURIComponent(JSON.stringify({ answer, problems }));
document.documentElement.textContent = "ANSWER" + reply;
</script>]]

-- Gives what the body of a function, `script`, returns. Any error in the page fails the test.
function browser.ask(page, script)
  local probed = page:gsub("<body>", "%0" .. BEFORE, 1) .. AFTER:format(script)
  local folder, words = t.folder { ["page.html"] = probed }, { "chromium" }
  for flag in FLAGS:gmatch "%S+" do
    words[#words + 1] = flag
  end
  words[#words + 1] = t.command { "id", "-u" }.stdout == "0\n" and "--no-sandbox" or nil
  words[#words + 1] = "--user-data-dir=" .. folder .. "/profile"
  words[#words + 1] = "--dump-dom"
  words[#words + 1] = "file://" .. folder .. "/page.html"
  local ran = t.command(words)
  if ran.status == 127 then t.skip "Chromium is not installed" end
  local encoded = assert(ran.stdout:match ">ANSWER([^<]*)<", ran.stderr)
  local reply = json.decode((encoded:gsub("%%(%x%x)", function(hex)
    return string.char(tonumber(hex, 16))
  end)))
  t.equal(reply.problems, {})
  return reply.answer
end

return browser
