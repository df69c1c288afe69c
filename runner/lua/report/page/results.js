// The page of a run: a filter, a section for each benchmark, and the rooflines.
// The first sections are drawn at once, and the others as they come into view.
const DRAWN_AT_ONCE = 24;

class Benchmark {
  constructor(section, position) {
    this.section = section;
    this.node = element(
      "section",
      { className: "benchmark waiting", id: `b${position}` },
      element("h2", {}, section.title, element("small", {}, section.facts)),
      section.description && element("p", { className: "quiet" }, section.description),
    );
    if (position < DRAWN_AT_ONCE) this.build();
    else whenNear(this.node, () => this.build());
  }

  build() {
    const { columns, details, ids } = this.section;
    const hasSamples = details.some(detail => detail && detail[3].length > 1);
    this.table = new Table(
      columns,
      (tr, row) => this.decorate(tr, row, hasSamples),
      hasSamples && `samples, ±${100 * BOX_REACH}%`,
    );
    this.plot = ids.length > 1 ? new Plot(this.section) : null;
    this.node.append(
      element("div", { className: "pair" }, this.plot?.y && this.plot.node, this.table.node),
    );
    this.node.classList.remove("waiting");
    if (this.rows) this.show();
  }

  decorate(tr, row, hasSamples) {
    const { columns, details, ids, marks, messages } = this.section;
    const time = details[row] ? timeOf(details[row]) : null;
    const notes = [messages[row], ...notesOf(columns, row, data.warnings)].filter(note => note);
    const open = () => caseDialog(ids[row], time, notes);
    if (hasSamples) tr.append(element("td", {}, time?.quantiles.length > 1 && boxPlot(time)));
    tr.classList.toggle("bad", messages[row] !== false);
    if (marks[row]) tr.classList.add(marks[row]);
    Object.assign(tr, { title: notes.join("\n"), tabIndex: 0, onclick: open });
    tr.onkeydown = event => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      open();
    };
  }

  filter(matches) {
    this.rows = sequence(this.section.ids.length).filter(row => matches(this.section.ids[row]));
    this.node.hidden = this.rows.length === 0;
    if (this.table && !this.node.hidden) this.show();
  }

  show() {
    this.table.show(this.rows);
    if (this.plot?.y) this.plot.show(this.rows);
  }
}

const benchmarks = data.sections.map((section, i) => new Benchmark(section, i));
const searches = data.searches.map((found, i) => new Search(found, i));
const views = [...searches, ...benchmarks, ...data.devices.map((_, i) => new Roofline(i))];
const showCases = matches => views.forEach(view => view.filter(matches));

const places = [
  ...searches.map(({ found, node }) => [`Search: ${found.title}`, node]),
  ...benchmarks.map(({ section, node }) => [section.title, node]),
  ["Machine", document.getElementById("machine")],
  ["Scripts", document.getElementById("scripts")],
];
const jump = selector(
  "Go to",
  places.map(([title]) => title),
  0,
  i => places[i][1].scrollIntoView(),
);

main.append(element("nav", {}, filterBox(showCases), jump));
for (const view of views) main.append(view.node);
showCases(() => true);
