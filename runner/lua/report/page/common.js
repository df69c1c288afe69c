// What both pages share: their data, elements, and units. Users' text only ever becomes text nodes.
const data = JSON.parse(document.getElementById("data").textContent);
const main = document.querySelector("main");

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(child => child));
  return node;
}

function selector(label, names, chosen, onChange) {
  const options = names.map((name, i) => new Option(name, i, false, i === chosen));
  const select = element("select", { onchange: () => onChange(select.selectedIndex) }, ...options);
  return element("label", {}, `${label} `, select);
}

// Runs `action` once, when `node` is about to scroll into view.
function whenNear(node, action) {
  const observer = new IntersectionObserver(
    entries => {
      if (!entries.some(entry => entry.isIntersecting)) return;
      observer.disconnect();
      action();
    },
    { rootMargin: "800px" },
  );
  observer.observe(node);
}

const sequence = count => Array.from({ length: count }, (_, i) => i);
const least = values => values.reduce((a, b) => Math.min(a, b), Infinity);
const most = values => values.reduce((a, b) => Math.max(a, b), -Infinity);
const columnOf = (columns, role) => columns.find(column => column.role === role);

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// The texts of the footnotes that a row's marks, such as "[1,3]", point to.
function notesOf(columns, row, notes) {
  const marks = columnOf(columns, "notes")?.cells[row].match(/\d+/g) ?? [];
  return marks.map(number => notes[number - 1]);
}

const short = value => String(Number(value.toPrecision(4)));

function scaled(smallest, names) {
  return value => {
    if (value === 0) return "0";
    const step = Math.floor(Math.log10(Math.abs(value) / smallest) / 3 + 1e-9);
    const unit = Math.min(Math.max(step, 0), names.length - 1);
    return short(value / smallest / 1000 ** unit) + names[unit];
  };
}

const PREFIXES = ["", "k", "M", "G", "T", "P", "E"];
const perSecond = unit =>
  scaled(
    1,
    PREFIXES.map(prefix => ` ${prefix}${unit}/s`),
  );
const count = scaled(1, PREFIXES);

const FORMATS = {
  time: scaled(1e-9, [" ns", " µs", " ms", " s"]),
  bytes_per_s: perSecond("B"),
  flops_per_s: perSecond("FLOP"),
  items_per_s: perSecond(""),
  speedup: value => `${short(value)}×`,
};

// A size on an axis: 4Mi where that is exact, and otherwise 4M.
function sizeLabel(value) {
  const power = [4, 3, 2, 1].find(n => value % 1024 ** n === 0 && value / 1024 ** n < 1000);
  return value >= 16384 && power
    ? `${value / 1024 ** power}${" KMGT"[power]}i`
    : Math.abs(value) < 10000
      ? short(value)
      : count(value);
}
