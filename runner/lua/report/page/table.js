// A sortable table that holds one page of its rows at a time, so that any number stays quick.
const PAGE_ROWS = 50;
const byText = new Intl.Collator(undefined, { numeric: true }).compare;

class Table {
  // `decorate(tr, row)` may add to each row; `extraTitle` heads a cell that it adds.
  constructor(columns, decorate, extraTitle) {
    Object.assign(this, { columns, decorate, rows: [], first: 0, sorted: null, direction: 1 });
    this.heads = columns.map(column =>
      element(
        "th",
        { className: column.values ? "number" : "" },
        element("button", { onclick: () => this.sortBy(column) }, column.title || "notes"),
      ),
    );
    const extra = extraTitle && element("th", {}, extraTitle);
    this.body = element("tbody");
    this.pager = element("p", { className: "pager" });
    const head = element("thead", {}, element("tr", {}, ...this.heads, extra));
    this.node = element(
      "div",
      {},
      element("div", { className: "scroll" }, element("table", {}, head, this.body)),
      this.pager,
    );
  }

  sortBy(column) {
    this.direction = this.sorted === column ? -this.direction : 1;
    this.sorted = column;
    this.heads.forEach((head, i) => {
      const order = this.direction > 0 ? "ascending" : "descending";
      head.setAttribute("aria-sort", this.columns[i] === column ? order : "none");
    });
    this.show(this.rows);
  }

  // Rows without a value stay last, whichever the direction.
  compare(a, b) {
    const { values, cells } = this.sorted;
    const blank = row => (values ? values[row] === false : cells[row] === "");
    if (blank(a) || blank(b)) return blank(a) - blank(b);
    return this.direction * (values ? values[a] - values[b] : byText(cells[a], cells[b]));
  }

  show(rows) {
    this.rows = this.sorted ? [...rows].sort((a, b) => this.compare(a, b)) : rows;
    this.turnTo(0);
  }

  turnTo(first) {
    const last = Math.min(first + PAGE_ROWS, this.rows.length);
    this.body.replaceChildren(...this.rows.slice(first, last).map(row => this.draw(row)));
    const button = (label, target, disabled) =>
      element("button", { disabled, onclick: () => this.turnTo(target) }, label);
    this.pager.hidden = this.rows.length <= PAGE_ROWS;
    this.pager.replaceChildren(
      button("Previous", first - PAGE_ROWS, first === 0),
      ` ${first + 1}–${last} of ${this.rows.length} `,
      button("Next", last, last === this.rows.length),
    );
  }

  draw(row) {
    const tr = element(
      "tr",
      {},
      ...this.columns.map(column =>
        element(
          "td",
          { className: `${column.values ? "number" : "text"} role-${column.role}` },
          column.cells[row],
        ),
      ),
    );
    this.decorate(tr, row);
    return tr;
  }
}

// A search box. It calls `onChange` with a test for ids: each word typed must be in the id, and a
// word such as n=16 must be a whole parameter.
function filterBox(onChange) {
  const input = element("input", {
    type: "search",
    placeholder: "Filter cases, such as: gemm n=1024",
  });
  input.setAttribute("aria-label", "Filter cases");
  input.oninput = () => {
    const words = input.value
      .toLowerCase()
      .split(/\s+/)
      .filter(word => word);
    const parts = words.map(word => (/^[^/]+=[^/]+$/.test(word) ? `/${word}/` : word));
    onChange(id => {
      const text = `${id.toLowerCase().replace(/ (on device|\(kernels) /, "/$&")}/`;
      return parts.every(part => text.includes(part));
    });
  };
  return input;
}
