// Small helpers. Gradio supplies `element`, the component's root, and `server`.

const find = (selector) => element.querySelector(selector);

function make(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function makeSvg(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

// Options are [value, label]. An open menu is left alone unless they differ.
function setOptions(select, options) {
  if (JSON.stringify([...select.options].map(({ value, text }) => [value, text])) === JSON.stringify(options)) return;
  const chosen = select.value;
  select.replaceChildren(...options.map(([value, label]) => new Option(label, value, false, value === chosen)));
}

// The tab is in the address, so that a reload comes back to it.
const currentTab = () => (location.hash === "#training" ? "train" : "editor");
const showTab = (tab) => (location.hash = tab === "train" ? "training" : "");
const markTab = () => (document.documentElement.dataset.tab = currentTab());
for (const button of element.querySelectorAll("[role=tab]")) button.onclick = () => showTab(button.dataset.tab);
addEventListener("hashchange", markTab);
markTab();

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const capitalised = (word) => word[0].toUpperCase() + word.slice(1);

let noticeTimer;
function notify(message, { lasting = false } = {}) {
  clearTimeout(noticeTimer);
  Object.assign(find(".notice"), { textContent: message, hidden: !message });
  if (message && !lasting) noticeTimer = setTimeout(() => notify(""), 8000);
}

// Dims a part of the page, and keeps hands off it, while slow work runs.
async function whileWaiting(selector, work) {
  const part = find(selector);
  part.classList.add("waiting");
  part.inert = true;
  try {
    return await work();
  } finally {
    part.classList.remove("waiting");
    part.inert = false;
  }
}

function base64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(new Refusal(`${file.name} could not be read.`));
    reader.readAsDataURL(file);
  });
}

// The square [left, top, side, side] that holds some points, `margin` times as wide as they are.
function around(points, margin) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  const [left, right, top, bottom] = [xs, ys].flatMap((values) => [Math.min(...values), Math.max(...values)]);
  const side = margin * Math.max(right - left, bottom - top);
  return [(left + right - side) / 2, (top + bottom - side) / 2, side, side];
}
