// @ts-check
// The matrix: a line for each principal, a column for each cluster.

/** @typedef {{principal: Principal, accounts: Set<string>, cells: Map<Cluster, Row[]>}} Line */

/** A letter for each level, so that colour is not the only sign of it. */
const MARKS = ["C", "A", "E", "S", "V", "O", "R", "N"];

/** How many narrow columns it takes to write an account and a region above them. */
const BAND_COLUMNS = 8;

/** The widths at which a cell has room for a letter alone. style.css has the same limit. */
const narrow = matchMedia("(max-width: 700px)");

class Matrix {
  grid = byId("grid", HTMLTableElement);
  inspector = byId("cell", HTMLElement);
  merge = byId("merge", HTMLInputElement);
  /** @type {Cluster[]} */
  columns = [];
  /** @type {Line[]} The lines of the page in view. */
  lines = [];
  /** @type {Pager<Line>} */
  pager = new Pager("matrix-pages", 25, (lines) => this.draw(lines));

  constructor() {
    byId("legend", HTMLElement).append(
      ...data.levels.map((name, level) => el("span", "", el("i", `l${level}`, MARKS[level]), name)),
      el("span", "", el("i", "l2", "e"), "in namespaces"),
      el("span", "", el("i", "strong"), "powerful"),
      el("span", "", el("i", "l2 dead", "E"), "dead principal"),
      el("span", "", el("i", "flagged"), "to question"),
      el("span", "", el("i", "unread", "?"), "not known"),
    );
    this.grid.addEventListener("focusin", ({ target }) => target instanceof HTMLTableCellElement && this.inspect(target));
    this.grid.addEventListener("keydown", (event) => this.move(event));
  }

  /**
   * @param {Row[]} matches The most powerful come first, and so then do their lines.
   * @param {Cluster[]} columns
   */
  show(matches, columns) {
    /** @type {Map<string, Line>} */
    const lines = new Map();
    for (const row of matches) {
      const { arn, name, permissionSet } = row.principal;
      const [, , , , account, ...resource] = arn.split(":");
      // The role of a permission set ends differently in each account.
      const shared = permissionSet ? `permission set ${permissionSet}` : resource.join(":");
      // A namesake from outside the cluster's account must stand out, so it is never merged.
      const label = this.merge.checked && row.cluster.place.startsWith(account) ? shared : arn;
      const line = lines.get(label) ?? { principal: { arn: label, name }, accounts: new Set(), cells: new Map() };
      line.accounts.add(account);
      line.cells.set(row.cluster, [...(line.cells.get(row.cluster) ?? []), row]);
      lines.set(label, line);
    }
    this.columns = columns.toSorted((a, b) => a.place.localeCompare(b.place));
    this.pager.show([...lines.values()]);
  }

  /** @param {Line[]} lines */
  draw(lines) {
    this.lines = lines;
    this.grid.className = this.columns.length > 6 || narrow.matches ? "dense" : "roomy";
    const heads = this.columns.map((cluster) => this.headView(cluster));
    this.grid.replaceChildren(
      el("thead", "", el("tr", "", el("th", "", "Principal"), ...heads)),
      el("tbody", "", ...lines.map((line) => this.lineView(line))),
    );
    this.grid.querySelector("td")?.setAttribute("tabindex", "0");
    this.inspector.replaceChildren(el("span", "faint", "Choose a cell for its policies and their origin. Arrow keys move."));
  }

  /** @param {Cluster} cluster */
  headView(cluster) {
    const neighbours = this.columns.filter((other) => other.place === cluster.place);
    const placed = this.grid.className === "roomy" || neighbours.length >= BAND_COLUMNS;
    const ambiguous = !placed && this.columns.some((other) => other !== cluster && other.name === cluster.name);
    const label = ambiguous ? `${cluster.name} …${cluster.place.slice(8)}` : cluster.name;
    const head = el("th", cluster.caveat && "caveat", el("span", "", label), el("small", "", cluster.place));
    head.classList.toggle("first", neighbours[0] === cluster);
    head.classList.toggle("band", neighbours[0] === cluster && placed);
    head.title = [cluster.arn, cluster.caveat].join("\n").trim();
    return head;
  }

  /** @param {Line} line */
  lineView({ principal, accounts, cells }) {
    const where = accounts.size > 1 ? `${accounts.size} accounts` : [...accounts][0];
    const head = el("th", "", el("div", "", el("span", "", principal.name), el("small", "", where)));
    head.scope = "row";
    head.title = principal.arn;
    return el("tr", "", head, ...this.columns.map((cluster) => {
      const held = cells.get(cluster);
      const cell = el("td", cluster.caveat && "unread", cluster.caveat && "?");
      cell.tabIndex = -1;
      if (held) {
        const level = Math.min(...held.map(({ access }) => access.level));
        const [powerful, dead] = [held.some(({ access }) => access.powerful), held.every(({ access }) => access.dead)];
        const confined = held.every(({ access }) => access.level !== level || access.confined);
        cell.className = `l${level}`;
        cell.classList.toggle("flagged", held.some((row) => row.parts.some((part) => part.origins.includes("unexplained"))));
        cell.classList.toggle("strong", powerful);
        cell.classList.toggle("dead", dead);
        cell.classList.toggle("stale", cluster.caveat !== "");
        const words = data.levels[level] + (confined ? " in namespaces" : "");
        cell.ariaLabel = [words, powerful && "powerful", dead && "dead principal"].filter(Boolean).join(", ");
        const mark = confined ? MARKS[level].toLowerCase() : MARKS[level];
        cell.textContent = this.grid.className === "dense" ? mark : words;
      }
      return cell;
    }));
  }

  /** @param {HTMLTableCellElement} cell */
  place(cell) {
    return { y: /** @type {HTMLTableRowElement} */ (cell.parentElement).sectionRowIndex, x: cell.cellIndex - 1 };
  }

  /** @param {HTMLTableCellElement} cell */
  inspect(cell) {
    this.grid.querySelector('[tabindex="0"]')?.setAttribute("tabindex", "-1");
    cell.tabIndex = 0;
    const { y, x } = this.place(cell);
    const [line, cluster] = [this.lines[y], this.columns[x]];
    const held = line.cells.get(cluster)?.flatMap((row) => [
      principalView(row.principal, row.access.dead), clusterView(cluster), accessView(row), readView(row),
    ]);
    const nothing = cluster.caveat ? `Not known: ${cluster.caveat}` : "No entry that matches";
    this.inspector.replaceChildren(...(held ?? [principalView(line.principal), clusterView(cluster), el("span", "faint", nothing)]));
  }

  /** @param {KeyboardEvent} event */
  move(event) {
    if (!(event.target instanceof HTMLTableCellElement)) return;
    const { y, x } = this.place(event.target);
    /** @type {Record<string, [number, number] | undefined>} */
    const moves = {
      ArrowUp: [y - 1, x], ArrowDown: [y + 1, x], ArrowLeft: [y, x - 1], ArrowRight: [y, x + 1],
      Home: [y, 0], End: [y, this.columns.length - 1],
    };
    const to = moves[event.key];
    if (!to) return;
    event.preventDefault();
    this.grid.tBodies[0].rows[to[0]]?.querySelectorAll("td")[to[1]]?.focus();
  }
}
