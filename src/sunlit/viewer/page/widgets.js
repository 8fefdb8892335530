// A widget for each kind of control. Each returns its elements, and a function to show a control.

import { clamp, element } from "./dom.js";

const SLIDER_STEPS = 200;
const SCRUB_SLOP_PX = 3;
const SCRUB_SPAN_PX = 250; // A drag this long moves a part of a vector by the whole one's length.

const rounded = (value) => (Number.isInteger(value) ? value : Number(value.toPrecision(4)));
const encode = (v) => (v <= 0.0031308 ? 12.92 * v : 1.055 * v ** (1 / 2.4) - 0.055);
const decode = (v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);

function toHex(linear) {
  const bytes = linear.map((each) => Math.round(255 * encode(clamp(each, 0, 1))));
  return `#${bytes.map((each) => each.toString(16).padStart(2, "0")).join("")}`;
}

function fromHex(hex) {
  return [1, 3, 5].map((at) => rounded(decode(parseInt(hex.slice(at, at + 2), 16) / 255)));
}

/** A number to type. JSON has no infinity, so that comes as null. */
function field(label, set) {
  const input = element("input", { type: "number", step: "any", "aria-label": label });
  input.placeholder = "∞";
  let shown = "";
  let isTyping = false;
  input.oninput = () => (isTyping = true);
  input.onblur = () => (isTyping = false);
  input.onchange = () => {
    isTyping = false;
    if (Number.isFinite(input.valueAsNumber)) set(input.valueAsNumber);
    else input.value = shown;
  };
  const show = (value) => {
    shown = value === null ? "" : rounded(value);
    if (!isTyping) input.value = shown;
  };
  return { input, show };
}

/** A slider from `least` to `most`, with a field that also takes what lies beyond those. */
function slider(label, { least, most, curve, is_whole }, set) {
  const range = element("input", { type: "range", max: SLIDER_STEPS, "aria-label": label });
  const typed = field(`${label}, value`, set);
  range.style.setProperty("--zero", clamp(-least / (most - least), 0, 1));
  const fill = () => range.style.setProperty("--share", range.value / SLIDER_STEPS);
  range.oninput = () => {
    const exact = least + (most - least) * (range.value / SLIDER_STEPS) ** curve;
    const value = is_whole ? Math.round(exact) : Number(exact.toPrecision(3));
    range.dataset.sent = value;
    fill();
    typed.show(value);
    set(value);
  };
  const show = (value) => {
    typed.show(value);
    range.ariaValueText = value === null ? "infinite" : rounded(value);
    // The server's echo of an earlier position must not pull the thumb back.
    if (range.matches(":active") || String(value) === range.dataset.sent) return;
    delete range.dataset.sent;
    const share = clamp(((value ?? most) - least) / (most - least), 0, 1);
    range.value = SLIDER_STEPS * share ** (1 / curve);
    fill();
  };
  return { inputs: [range, typed.input], show };
}

function swatch(label, set) {
  const input = element("input", { type: "color", "aria-label": label });
  input.oninput = () => set(fromHex(input.value));
  return input;
}

function number(control, set) {
  return slider(control.label, control, set);
}

/** Until a field has the focus, a drag across it changes its value, and a click gives it that. */
function scrub(input, begin) {
  input.onpointerdown = (down) => {
    if (document.activeElement === input || down.button !== 0) return;
    down.preventDefault();
    input.setPointerCapture(down.pointerId);
    const moveBy = begin();
    let hasMoved = false;
    input.onpointermove = ({ clientX }) => {
      hasMoved ||= Math.abs(clientX - down.clientX) > SCRUB_SLOP_PX;
      if (hasMoved) moveBy((clientX - down.clientX) / SCRUB_SPAN_PX);
    };
    input.onpointerup = () => {
      if (hasMoved) return;
      input.focus();
      input.select();
    };
    input.onlostpointercapture = () => (input.onpointermove = input.onpointerup = null);
  };
}

function vector(control, set, letters = "XYZ") {
  let values;
  const fields = [...letters].map((letter, axis) => {
    const setPart = (value) => set((values = values.with(axis, value)));
    const part = field(`${control.label}, ${letter}`, setPart);
    scrub(part.input, () => {
      const start = values[axis];
      const size = control.kind === "color" ? 1 : Math.hypot(...values) || 1;
      return (share) => setPart(clamp(rounded(start + share * size), control.low, control.high));
    });
    return part;
  });
  const show = (value) => {
    values = value;
    fields.forEach((each, axis) => each.show(value[axis]));
  };
  return { inputs: fields.map((each) => each.input), show };
}

function pair(control, set) {
  return vector(control, set, "XY");
}

function color(control, set) {
  const picker = swatch(control.label, set);
  const channels = vector(control, set, "RGB");
  const show = (value) => {
    picker.value = toHex(value);
    channels.show(value);
  };
  return { inputs: [picker, ...channels.inputs], show };
}

/** A colour of any brightness, as a tint and a strength. The tint outlasts a strength of 0. */
function glow(control, set) {
  let tint = [1, 1, 1];
  let strength;
  const send = () => set(tint.map((each) => Number((each * strength).toPrecision(6))));
  const picker = swatch(`${control.label}, colour`, (value) => {
    const peak = Math.max(...value);
    if (peak > 0) tint = value.map((each) => each / peak);
    send();
  });
  picker.onblur = () => (picker.value = toHex(tint));
  const level = slider(control.label, control, (value) => {
    strength = value;
    send();
  });
  const show = (value) => {
    strength = Math.max(...value);
    if (strength > 0) tint = value.map((each) => each / strength);
    if (document.activeElement !== picker) picker.value = toHex(tint);
    level.show(strength);
  };
  return { inputs: [picker, ...level.inputs], show };
}

function boolean(control, set) {
  const input = element("input", { type: "checkbox", role: "switch", "aria-label": control.label });
  input.onchange = () => set(input.checked);
  return { inputs: [input], show: (value) => (input.checked = value) };
}

function choice(control, set) {
  const options = Object.entries(control.choices).map(([value, label]) => new Option(label, value));
  const input = element("select", { "aria-label": control.label }, ...options);
  input.onchange = () => set(input.value);
  return { inputs: [input], show: (value) => (input.value = value) };
}

export const WIDGETS = { number, pair, vector, color, glow, boolean, choice };
