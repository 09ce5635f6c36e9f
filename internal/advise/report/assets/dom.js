// @ts-check

/**
 * Makes an element. Strings become text nodes: nothing on this page is ever parsed as markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string | false | undefined)} children
 */
function el(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
function byId(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page has no ${type.name} #${id}`);
  return element;
}

/**
 * @param {Element} parent
 * @param {Node[]} children More, when printing, than a call can take as arguments.
 */
function fill(parent, children) {
  const fragment = new DocumentFragment();
  for (const child of children) fragment.append(child);
  parent.replaceChildren(fragment);
}

/** @param {number} n */
const number = (n) => n.toLocaleString("en");

/**
 * Words how much of a list is shown and by which filters, which a printout has no other sign of.
 * @param {number} shown
 * @param {number} total
 * @param {Control[]} controls
 */
function tally(shown, total, controls) {
  const filters = controls.filter(settingOf).map((control) => {
    if (control instanceof HTMLSelectElement) return control.selectedOptions[0].text;
    return isCheckbox(control) ? control.id : `“${control.value}”`;
  });
  return filters.length ? `${number(shown)} of ${number(total)}, filtered by ${filters.join(" and ")}` : `all ${number(total)}`;
}

/** @param {HTMLSelectElement} select */
function addClusterOptions(select) {
  for (const { name, place, arn } of data.clusters) select.add(new Option(`${name} (${place})`, arn));
}

/**
 * Keeps one page of a long list in the document.
 * @template Item
 */
class Pager {
  /** @type {Item[]} */
  items = [];
  start = 0;
  label = el("span", "faint");
  back = el("button", "", "Previous");
  next = el("button", "", "Next");

  /**
   * @param {string} id Where its buttons go.
   * @param {number} size
   * @param {(items: Item[]) => void} draw
   */
  constructor(id, size, draw) {
    this.size = size;
    this.draw = draw;
    this.bar = byId(id, HTMLElement);
    this.bar.append(this.label, this.back, this.next);
    this.back.addEventListener("click", () => this.turn(this.start - size));
    this.next.addEventListener("click", () => this.turn(this.start + size));
  }

  /** @param {Item[]} items */
  show(items) {
    this.items = items;
    this.start = 0;
    this.drawPage();
  }

  /** @param {number} start */
  turn(start) {
    if (start < 0 || start >= this.items.length) return;
    this.start = start;
    this.drawPage();
    scrollTo(0, 0);
  }

  drawPage() {
    const total = this.items.length;
    const end = Math.min(this.start + this.size, total);
    this.draw(this.items.slice(this.start, end));
    this.bar.hidden = total <= this.size;
    this.label.textContent = `${number(this.start + 1)}–${number(end)} of ${number(total)}`;
    // A disabled button would drop the keyboard's focus.
    this.back.ariaDisabled = String(this.start === 0);
    this.next.ariaDisabled = String(end === total);
  }

  drawAll() {
    this.draw(this.items);
  }
}
