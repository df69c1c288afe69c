// The page of a comparison: the ratios with their intervals, worst first, above the table.
const MOST_RATIOS = 30;
const TONES = {
  unchecked: "--bad",
  slower: "--bad",
  faster: "--good",
  unsure: "--warn",
  same: "--quiet",
};
const [names, ratios, reaches, verdicts] = [
  data.columns[0],
  ...["ratio", "interval", "verdict"].map(role => columnOf(data.columns, role)),
];

// Of too many rows: those with a verdict of change, then those that moved furthest either way.
function furthest(rows) {
  const changed = row => ["slower", "faster"].includes(verdicts.cells[row]);
  const size = row => Math.abs(Math.log(ratios.values[row]));
  return [...rows]
    .sort((a, b) => changed(b) - changed(a) || size(b) - size(a))
    .slice(0, MOST_RATIOS)
    .sort((a, b) => ratios.values[b] - ratios.values[a]);
}

function drawRatios(figure, allRows) {
  const timed = allRows.filter(row => ratios?.values[row]),
    rows = furthest(timed);
  if (rows.length === 0) return figure.clear();
  const percent = ratio => 100 * (ratio - 1);
  const points = rows.map((row, y) => {
    const ratio = ratios.values[row],
      reach = reaches.values[row];
    const tip = `${names.cells[row]}: ${ratios.cells[row]} (${reaches.cells[row]}), ${verdicts.cells[row]}`;
    return { x: percent(ratio), y, low: percent(ratio / reach), high: percent(ratio * reach), tip };
  });
  const limits = [1 / (1 + data.threshold), 1 + data.threshold].map(percent);
  const ends = [...limits, ...points.flatMap(point => [point.low, point.high])];
  const backgroundColor = rows.map(row => styleOf(TONES[verdicts.cells[row]]));
  figure.draw({
    type: "bar",
    across: true,
    height: 90 + 22 * rows.length,
    labels: rows.map(row => ellipsis(names.cells[row], 60)),
    datasets: [
      series("change", points, 0, { backgroundColor, borderWidth: 0, maxBarThickness: 14 }),
    ],
    lines: limits.map((value, i) => ({ axis: "x", value, label: i ? "threshold" : "" })),
    caption:
      rows.length < timed.length ? `The ${rows.length} largest changes of ${timed.length}.` : "",
    scales: {
      x: axis("change in time", value => `${value > 0 ? "+" : ""}${short(value)}%`, false, {
        suggestedMin: least(ends),
        suggestedMax: most(ends),
      }),
      y: { grid: { display: false }, ticks: { autoSkip: false } },
    },
  });
}

function showComparison() {
  const figure = new Figure(),
    all = sequence(names.cells.length);
  const table = new Table(data.columns, (tr, row) => {
    tr.className = data.fails[row] ? "bad" : verdicts.cells[row];
    tr.title = notesOf(data.columns, row, data.notes).join("\n");
  });
  const choices = ["all", ...new Set(verdicts.cells)];
  let matches = () => true,
    choice = 0;
  const show = () => {
    const rows = all.filter(
      row => matches(names.cells[row]) && (choice === 0 || verdicts.cells[row] === choices[choice]),
    );
    table.show(rows);
    drawRatios(figure, rows);
  };
  const filter = filterBox(test => {
    matches = test;
    show();
  });
  const verdict = selector("Verdict", choices, 0, i => {
    choice = i;
    show();
  });
  main.append(element("nav", {}, filter, verdict), element("section", {}, figure.node, table.node));
  show();
}

if (names) showComparison();
