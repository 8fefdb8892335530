// The picture, and the gestures on it. The server owns the camera; this tells it what moved.

import { clamp } from "./dom.js";

const SLOP_PX = 5; // A press that moves less is a click.
const DEGREES_PER_PX = 0.25;
const ZOOM_PER_WHEEL_PX = 0.0012;
const ZOOM_PER_DRAG_PX = 0.005;
const PX_PER_WHEEL_LINE = 32;
const KEY_STEP_PX = 20;
const KEY_ZOOM = 0.12;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOM_KEYS = { "+": 1, "=": 1, "-": -1 };

export class Stage {
  #stage;
  #canvas;
  #send;
  #onClick;
  #pointers = new Map();
  #travel = 0;
  #move = null;

  constructor(stage, send, onClick) {
    this.#stage = stage;
    this.#canvas = stage.querySelector("canvas");
    this.#send = send;
    this.#onClick = onClick;
    stage.addEventListener("pointerdown", (event) => this.#press(event));
    stage.addEventListener("pointermove", (event) => this.#drag(event));
    stage.addEventListener("pointerup", (event) => this.#release(event));
    stage.addEventListener("pointercancel", (event) => this.#pointers.delete(event.pointerId));
    stage.addEventListener("dblclick", (event) => this.#centre(event));
    stage.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    stage.addEventListener("keydown", (event) => this.#key(event));
    stage.addEventListener("contextmenu", (event) => event.preventDefault());
  }

  /** Resolves once the frame is on its way to the screen, which in a hidden tab is not yet. */
  async show(jpeg) {
    const bitmap = await createImageBitmap(jpeg);
    await new Promise(requestAnimationFrame);
    this.#canvas.width = bitmap.width;
    this.#canvas.height = bitmap.height;
    this.#canvas.getContext("2d", { alpha: false }).drawImage(bitmap, 0, 0);
    bitmap.close();
    this.#canvas.dataset.frames = Number(this.#canvas.dataset.frames ?? 0) + 1;
  }

  #press(event) {
    this.#stage.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, { x: event.clientX, y: event.clientY });
    this.#travel = this.#pointers.size > 1 ? Infinity : 0;
  }

  #drag(event) {
    const before = this.#pointers.get(event.pointerId);
    if (!before) return;
    const now = { x: event.clientX, y: event.clientY };
    const dx = now.x - before.x;
    const dy = now.y - before.y;
    if (this.#travel === 0 && Math.hypot(dx, dy) < SLOP_PX) return;
    this.#travel += Math.hypot(dx, dy);
    this.#pointers.set(event.pointerId, now);
    const other = [...this.#pointers.values()].find((each) => each !== now);
    if (other) {
      const gap = ({ x, y }) => Math.max(1, Math.hypot(x - other.x, y - other.y));
      this.#pan(dx / 2, dy / 2);
      this.#add({ zoom: Math.log(gap(now) / gap(before)) });
    } else if (event.ctrlKey) {
      this.#add({ zoom: -dy * ZOOM_PER_DRAG_PX });
    } else if (event.shiftKey || event.buttons > 1) {
      this.#pan(dx, dy);
    } else {
      this.#orbit(dx, dy);
    }
  }

  #release(event) {
    const wasDown = this.#pointers.delete(event.pointerId);
    if (wasDown && this.#travel === 0 && event.button === 0) this.#onClick(this.#spot(event));
  }

  #centre(event) {
    const spot = this.#spot(event);
    if (spot) this.#send("centre", spot);
  }

  #wheel(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? PX_PER_WHEEL_LINE : 1);
    // A pinch on a touchpad comes as small steps of the wheel, with Ctrl.
    const zoom = -pixels * ZOOM_PER_WHEEL_PX * (event.ctrlKey ? 8 : 1);
    this.#add({ zoom: clamp(zoom, -0.5, 0.5) });
  }

  #key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in ARROWS) {
      const [dx, dy] = ARROWS[event.key].map((each) => each * KEY_STEP_PX);
      if (event.shiftKey) this.#pan(dx, dy);
      else this.#orbit(dx, dy);
    } else if (event.key in ZOOM_KEYS) {
      this.#add({ zoom: KEY_ZOOM * ZOOM_KEYS[event.key] });
    } else if (event.key === "Enter") {
      this.#onClick({ x: 0.5, y: 0.5 });
    } else if (event.key === "Home") {
      this.#send("reset");
    } else {
      return;
    }
    event.preventDefault();
  }

  #orbit(dx, dy) {
    this.#add({ turn: dx * DEGREES_PER_PX, tilt: dy * DEGREES_PER_PX });
  }

  #pan(dx, dy) {
    this.#add({ right: dx / this.#canvas.clientWidth, down: dy / this.#canvas.clientHeight });
  }

  /** All that moves between two frames of the screen goes out as one message. */
  #add(amounts) {
    if (!this.#move) {
      this.#move = { turn: 0, tilt: 0, right: 0, down: 0, zoom: 0 };
      requestAnimationFrame(() => {
        this.#send("move", this.#move);
        this.#move = null;
      });
    }
    for (const [name, amount] of Object.entries(amounts)) this.#move[name] += amount;
  }

  /** Where an event is, in shares of the picture's sides, or null beside the picture. */
  #spot(event) {
    const box = this.#canvas.getBoundingClientRect();
    const x = (event.clientX - box.left) / box.width;
    const y = (event.clientY - box.top) / box.height;
    return x >= 0 && x <= 1 && y >= 0 && y <= 1 ? { x, y } : null;
  }
}
