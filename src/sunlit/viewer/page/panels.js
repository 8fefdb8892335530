// Panels of controls, built from the server's descriptions of them.

import { element } from "./dom.js";
import { WIDGETS } from "./widgets.js";

const withoutValues = (key, value) => (key === "value" || key === "is_edited" ? undefined : value);

export class Panel {
  #root;
  #send;
  #groups = [];
  #layout = "";
  #rows = [];
  #opened = new Set();

  constructor(root, send) {
    this.#root = root;
    this.#send = send;
  }

  /** While only values change, the elements stay, and so do the focus and any drag. */
  show(groups = this.#groups) {
    this.#groups = groups;
    const layout = JSON.stringify(groups, withoutValues);
    if (layout !== this.#layout) {
      this.#layout = layout;
      this.#rows = [];
      this.#root.replaceChildren(...groups.map((each) => this.#group(each)));
    }
    const leaves = (control) => control.controls?.flatMap(leaves) ?? [control];
    groups.flatMap(leaves).forEach((control, index) => this.#rows[index](control));
  }

  #group({ target, title, note, controls }) {
    const rows = controls.map((each) => this.#row(target, each));
    if (!title) return element("div", { class: "group sequel" }, ...rows);
    const heading = element("h2", { title }, title);
    const top = element("div", { class: "heading" }, heading, element("p", {}, note));
    return element("div", { class: "group", role: "group", "aria-label": title }, top, ...rows);
  }

  /** `within` has the labels of the rows that it is nested in, for those who do not see that. */
  #row(target, control, within = []) {
    if (control.controls) return this.#nest(target, control, within);
    const { path, label, kind } = control;
    const spoken = [...within, label].join(", ");
    const set = (value) => this.#send("edit", { target, path, value });
    const widget = WIDGETS[kind]({ ...control, label: spoken }, set);
    const revert = element("button", { class: "revert", "aria-label": `Revert ${spoken}` });
    revert.title = "Revert to the scene's value";
    revert.onclick = () => {
      this.#send("revert", { target, path });
      widget.inputs[0].focus();
    };
    this.#rows.push(({ value, is_edited }) => {
      widget.show(value);
      revert.hidden = !is_edited;
    });
    const name = element("span", { class: "name" }, element("span", {}, label), revert);
    const inputs = element("div", { class: `inputs ${kind}` }, ...widget.inputs);
    return element("div", { class: "row" }, name, inputs);
  }

  /** A texture, or a material within a material, with any controls of its own. */
  #nest(target, { path, label, note, controls }, within) {
    const name = element("span", { class: "name" }, element("span", {}, label));
    const chip = element("span", { class: "chip", title: note }, element("span", {}, note));
    if (!controls.length) return element("div", { class: "row" }, name, chip);
    const summary = element("summary", { class: "row" }, name, chip);
    const rows = controls.map((each) => this.#row(target, each, [...within, label]));
    const details = element("details", {}, summary, element("div", { class: "nested" }, ...rows));
    const key = JSON.stringify([target, path]);
    details.open = this.#opened.has(key);
    details.ontoggle = () => (details.open ? this.#opened.add(key) : this.#opened.delete(key));
    return details;
  }
}
