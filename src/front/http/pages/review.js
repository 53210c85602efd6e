// Keys and small comforts. Every page works without this file.
"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
let afterG = false;

// A token must not stay in the address bar or the history.
if (location.pathname === "/signin") history.replaceState(null, "", "/signin");

function move(step) {
  const rows = all("tr[data-item]");
  const items = (rows.length ? rows : all("[data-item]")).filter((item) => item.checkVisibility());
  const at = items.indexOf(document.activeElement.closest("[data-item]"));
  items[Math.min(Math.max(at + step, 0), items.length - 1)]?.focus();
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.matches("input:not([type=checkbox]), select, textarea")) {
    if (key === "Escape") target.blur();
    return;
  }
  const item = target.closest("[data-item]");
  const section = afterG && all("[data-go]").find((link) => link.dataset.go === key);
  afterG = key === "g";
  if (section) section.click();
  else if (key === "/") document.getElementById("q")?.select();
  else if (key === "j" || key === "k") move(key === "j" ? 1 : -1);
  else if (key === "x") item?.querySelector("input[type=checkbox]")?.click();
  else if (key === "r") document.getElementById("reason")?.focus();
  else if (key === "Enter" && target === item) item.querySelector("a")?.click();
  else if (key === "a" && item?.querySelector(".annotate")) {
    item.querySelector(".annotate").open = true;
    item.querySelector("select").focus();
  } else return;
  event.preventDefault();
});

document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-all]")) return;
  for (const box of all("input[name=id]", target.form)) box.checked = target.checked;
});

// An address that people pass on should hold only what was chosen.
document.addEventListener("formdata", ({ target, formData }) => {
  if (target.method !== "get") return;
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
});

document.querySelector("[data-back]")?.addEventListener("click", (event) => {
  if (history.length < 2) return;
  event.preventDefault();
  history.back();
});

for (const name of ["mouseover", "focusin"]) {
  document.querySelector("svg.graph")?.addEventListener(name, ({ target }) => {
    const id = target.closest("[data-node]")?.dataset.node;
    for (const edge of all("svg.graph path")) {
      edge.classList.toggle("lit", edge.dataset.from === id || edge.dataset.to === id);
    }
  });
}

const outline = document.querySelector(".outline");
const current = outline?.querySelector("[aria-current]");
if (current?.offsetTop > outline?.clientHeight * 0.8) outline.scrollTop = current.offsetTop - outline.clientHeight / 3;
