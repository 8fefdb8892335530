// The tabs of the side panel. In a wide window, the list of objects has a column of its own.

const WIDE = matchMedia("(min-width: 1180px)");
const DOCKED = "objects";

export class Tabs {
  #tabs;
  #current = "selection";

  constructor(list) {
    this.#tabs = new Map([...list.children].map((tab) => [tab.getAttribute("aria-controls"), tab]));
    for (const [name, tab] of this.#tabs) tab.onclick = () => this.open(name);
    list.onkeydown = (event) => this.#key(event);
    WIDE.onchange = () => this.open(this.#current);
    this.open(this.#current);
  }

  open(wanted) {
    const isDocked = (name) => WIDE.matches && name === DOCKED;
    this.#current = isDocked(wanted) ? "selection" : wanted;
    for (const [name, tab] of this.#tabs) {
      const isOpen = name === this.#current;
      tab.hidden = isDocked(name);
      tab.ariaSelected = isOpen;
      tab.tabIndex = isOpen ? 0 : -1;
      document.getElementById(name).hidden = !isOpen && !isDocked(name);
    }
  }

  #key(event) {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (!step) return;
    const names = [...this.#tabs.keys()].filter((name) => !this.#tabs.get(name).hidden);
    this.open(names.at((names.indexOf(this.#current) + step) % names.length));
    this.#tabs.get(this.#current).focus();
  }
}
