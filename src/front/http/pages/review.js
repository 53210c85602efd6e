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
  if (target.matches("[data-all]")) for (const box of all("input[name=id]", target.form)) box.checked = target.checked;
  offerWhatCanSucceed();
});

function offerWhatCanSucceed() {
  const button = document.querySelector("[data-chosen]");
  if (!button) return;
  const chosen = all("input[name=id]:checked");
  const needsHand = button.form.elements.action.value === "supersede" && chosen.some((box) => "byHand" in box.dataset);
  button.disabled = chosen.length === 0 || needsHand;
  button.textContent = needsHand ? "Some cannot simply be made again" : "Close the chosen";
}
offerWhatCanSucceed();

// A commit is of what was previewed, so a form that has been changed since must be previewed again.
document.querySelector(".upload")?.addEventListener("input", () => {
  const button = document.querySelector(".commit button");
  if (button) Object.assign(button, { disabled: true, textContent: "Preview your changes first" });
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

// A definition, or the ends of a reference that has several, beside the words.
const tip = Object.assign(document.createElement("span"), { className: "tip", popover: "auto", role: "note" });
let leaving;

function showTip(link) {
  clearTimeout(leaving);
  if (tip.previousSibling === link && tip.matches(":popover-open")) return;
  tip.replaceChildren(...document.getElementById(link.dataset.tip).cloneNode(true).childNodes);
  // Right after the link, so that the Tab key leads into it.
  link.after(tip);
  tip.showPopover();
  const words = [...link.getClientRects()].pop();
  const left = Math.max(8, Math.min(words.left, document.documentElement.clientWidth - tip.offsetWidth - 8));
  const top = words.bottom + tip.offsetHeight < innerHeight ? words.bottom + 4 : words.top - tip.offsetHeight - 4;
  Object.assign(tip.style, { left: `${left + scrollX}px`, top: `${Math.max(top, 0) + scrollY}px` });
}

for (const name of ["mouseover", "focusin", "click"]) {
  document.addEventListener(name, (event) => {
    const link = event.target.closest("[data-tip]");
    clearTimeout(leaving);
    if (link) {
      event.preventDefault();
      showTip(link);
    } else if (tip.isConnected && !tip.contains(event.target)) leaving = setTimeout(() => tip.remove(), 250);
  });
}

// A long text comes in pages, and is printed whole. Printing waits for nothing, so neither can this.
function fetchTheRest() {
  const pager = document.querySelector(".document + .pager");
  if (!pager) return;
  const text = pager.previousElementSibling;
  const own = [...text.childNodes];
  for (const [way, add] of [["prev", "prepend"], ["next", "append"]]) {
    for (let link = pager.querySelector(`[rel=${way}]`); link; ) {
      const request = new XMLHttpRequest();
      request.open("GET", link.getAttribute("href"), false);
      request.send();
      const page = new DOMParser().parseFromString(request.responseText, "text/html");
      // What could not be fetched leaves the pager, which says that this is only a part.
      if (request.status !== 200) return text.replaceChildren(...own);
      for (const it of all("[data-tip]", page)) it.removeAttribute("data-tip");
      text[add](...page.querySelector(".document").childNodes);
      link = page.querySelector(`.pager [rel=${way}]`);
    }
  }
  pager.remove();
}
addEventListener("beforeprint", fetchTheRest);
matchMedia("print").addEventListener("change", ({ matches }) => matches && fetchTheRest());
for (const button of all("[data-print]")) Object.assign(button, { hidden: false, onclick: () => print() });
