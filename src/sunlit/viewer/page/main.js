// The viewer's page: it shows what the server says, and tells the server what the user does.

import { Connection } from "./connection.js";
import { element, find, findAll } from "./dom.js";
import { Outliner } from "./outliner.js";
import { Panel } from "./panels.js";
import { Stage } from "./stage.js";
import { Tabs } from "./tabs.js";

const TOAST_MS = 5000;
const LINK_NOTICES = {
  open: "",
  lost: "The connection is lost. Trying again…",
  ended: "This viewer has closed. A new one has a new address.",
};

const send = (type, fields) => connection.send(type, fields);
const tabs = new Tabs(find("nav"));
const stage = new Stage(find("#stage"), send, click);
const outliner = new Outliner(find("#objects"), (index, isFinal) => {
  send("select", { index });
  if (isFinal) tabs.open("selection");
});
const panels = Object.fromEntries(
  findAll(".groups").map((root) => [root.parentElement.id, new Panel(root, send)]),
);
let toastTimer;

/** The server's state has these parts, and it sends those that have changed. */
const PARTS = {
  title(text) {
    find("#title").textContent = text;
    document.title = `${text} · Sunlit`;
  },
  aspect: (ratio) => document.body.style.setProperty("--aspect", ratio),
  items: (items) => outliner.show(items),
  selected: (index) => outliner.mark(index),
  selection: (groups) => panels.selection.show(groups),
  lights: (groups) => panels.lights.show(groups),
  camera: (groups) => panels.camera.show(groups),
  output: (groups) => panels.output.show(groups),
  status({ activity, figures, fraction }) {
    document.body.dataset.activity = activity;
    find("#activity").textContent = activity;
    find("#figures").textContent = figures;
    find("#progress").value = fraction;
  },
  error(error) {
    find("#error").hidden = !error;
    find("#error strong").textContent = error?.title ?? "";
    find("#error pre").textContent = error?.text ?? "";
    find("#error pre").classList.toggle("pointed", /\^$/m.test(error?.text));
  },
  refusal(text) {
    toast(text);
    for (const panel of Object.values(panels)) panel.show();
  },
};

const connection = new Connection({
  onFrame: (jpeg) => stage.show(jpeg),
  onState(parts) {
    for (const [name, value] of Object.entries(parts)) PARTS[name](value);
  },
  onLink(link) {
    document.body.dataset.link = link;
    find("#connection").textContent = LINK_NOTICES[link];
    find("#connection").hidden = link === "open";
    for (const each of findAll("section, footer, header button")) each.inert = link !== "open";
    if (link !== "open") PARTS.status({ activity: "Offline", figures: "", fraction: 0 });
  },
});

function toast(text) {
  find("#toast").textContent = text;
  find("#toast").hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (find("#toast").hidden = true), TOAST_MS);
}

function useTool(name) {
  document.body.dataset.tool = name;
  for (const each of findAll("button[data-tool]")) each.ariaPressed = each.dataset.tool === name;
}

function click(spot) {
  const isFocusing = document.body.dataset.tool === "focus";
  if (spot) {
    send(isFocusing ? "focus" : "pick", spot);
    tabs.open(isFocusing ? "camera" : "selection");
  } else if (!isFocusing) {
    send("select", { index: null });
  }
}

async function get(name) {
  const reply = await fetch(name);
  if (!reply.ok) throw new Error(await reply.text());
  return reply;
}

/** Through a blob, since a browser notes a download's address, and with it the token, on disk. */
async function save(button) {
  if (button.ariaBusy === "true") return;
  button.ariaBusy = true;
  try {
    const kind = button.dataset.save;
    const href = URL.createObjectURL(await (await get(`picture.${kind}`)).blob());
    const stem = find("#title").textContent.split("/").pop().replace(/\..*/, "");
    element("a", { href, download: `${stem || "picture"}.${kind}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } finally {
    button.ariaBusy = false;
  }
}

async function copyCode() {
  const code = await (await get("python")).text();
  find("#code pre").textContent = code;
  find("#code").showModal();
  try {
    await navigator.clipboard.writeText(code);
    find("#copied").textContent = "Copied to the clipboard";
  } catch {
    getSelection().selectAllChildren(find("#code pre"));
    find("#copied").textContent = "Press Ctrl-C or ⌘C to copy";
  }
}

const complain = (error) => toast(error.message);
for (const each of findAll("button[data-tool]")) each.onclick = () => useTool(each.dataset.tool);
for (const each of findAll("[data-save]")) each.onclick = () => save(each).catch(complain);
find("#show-code").onclick = () => copyCode().catch(complain);
find("#reset-view").onclick = () => send("reset");

addEventListener("keydown", (event) => {
  const isTaken = event.target.matches("input, select, dialog *");
  if (isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
  const isFocusing = document.body.dataset.tool === "focus";
  if (event.key === "f") useTool(isFocusing ? "select" : "focus");
  else if (event.key === "Escape" && isFocusing) useTool("select");
  else if (event.key === "Escape") send("select", { index: null });
});
