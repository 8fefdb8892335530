// The list of objects and lights.

import { clamp, element } from "./dom.js";

const MOST_ROWS = 500;

export class Outliner {
  #filter;
  #list;
  #count;
  #select;
  #items = [];
  #matches = [];
  #selected = null;

  constructor(section, select) {
    this.#filter = section.querySelector("input");
    this.#list = section.querySelector("ul");
    this.#count = section.querySelector("p");
    this.#select = select;
    this.#filter.oninput = () => this.#fill();
    this.#list.onkeydown = (event) => this.#key(event);
    new ResizeObserver(() => this.mark(this.#selected)).observe(this.#list);
  }

  /** Each item is its name, a note, and whether it shines. */
  show(items) {
    this.#items = items;
    this.#fill();
  }

  mark(index) {
    this.#selected = index;
    const isLeftOut = !this.#row(index) && this.#matches.includes(index);
    if (isLeftOut) return this.#fill();
    this.#list.querySelector("[aria-selected=true]")?.setAttribute("aria-selected", false);
    this.#row(index)?.setAttribute("aria-selected", true);
    this.#row(index)?.scrollIntoView({ block: "nearest" });
    this.#list.setAttribute("aria-activedescendant", this.#row(index)?.id ?? "");
  }

  #row(index) {
    return document.getElementById(`item-${index}`);
  }

  /** A long list is cut to the part around the selection. */
  #fill() {
    const query = this.#filter.value.toLowerCase();
    const fits = ([name, note]) => `${name}\n${note}`.toLowerCase().includes(query);
    this.#matches = [...this.#items.keys()].filter((index) => fits(this.#items[index]));
    const total = this.#matches.length;
    const middle = this.#matches.indexOf(this.#selected);
    const first = clamp(middle - MOST_ROWS / 2, 0, Math.max(0, total - MOST_ROWS));
    const shown = this.#matches.slice(first, first + MOST_ROWS);
    this.#list.replaceChildren(...shown.map((index) => this.#make(index)));
    const all = this.#items.length.toLocaleString("en");
    const isWhole = shown.length === this.#items.length;
    this.#count.textContent = isWhole ? `${all} in all` : `Showing ${shown.length} of ${all}`;
    this.mark(this.#selected);
  }

  #make(index) {
    const [name, note, shines] = this.#items[index];
    const attributes = { id: `item-${index}`, role: "option", "aria-selected": false, title: name };
    const row = element("li", attributes, element("span", {}, name), element("small", {}, note));
    row.classList.toggle("shines", shines);
    row.onclick = () => this.#select(index, true);
    return row;
  }

  #key(event) {
    const step = { ArrowDown: 1, ArrowUp: -1, End: Infinity, Home: -Infinity }[event.key];
    if (!step || !this.#matches.length) return;
    event.preventDefault();
    const place = clamp(this.#matches.indexOf(this.#selected) + step, 0, this.#matches.length - 1);
    this.mark(this.#matches[place]);
    this.#select(this.#selected, false);
  }
}
