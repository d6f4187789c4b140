// Tooltips and zoom for the flame graph. The page reads the same without them.
"use strict";

document.documentElement.classList.add("has-script");

// A link to a function's code opens it.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  const target = link && document.getElementById(link.hash.slice(1));
  if (target instanceof HTMLDetailsElement) target.open = true;
});

const graph = document.getElementById("flame");
if (graph) {
  const reset = document.getElementById("reset");
  const tip = document.body.appendChild(document.createElement("div"));
  tip.id = "tip";
  tip.hidden = true;

  const boxes = new Map();
  for (const box of graph.children) {
    const [left, width, top] = ["x", "width", "y"].map((key) => parseFloat(box.getAttribute(key)));
    const title = box.querySelector("title");
    boxes.set(box, { left, width, top, text: title.textContent });
    box.setAttribute("aria-label", title.textContent);
    title.remove(); // or the browser's own tooltip would cover ours
  }
  const boxAt = (event) => boxes.get(event.target.closest("svg"));

  const WHOLE = { left: 0, width: 100, top: 0 };
  const wholeHeight = graph.getAttribute("height");
  let zoomed = WHOLE;
  const zoom = (to) => {
    zoomed = to;
    let bottom = 0;
    for (const [box, { left, width, top }] of boxes) {
      const start = Math.max((left - to.left) / to.width, 0);
      const end = Math.min((left + width - to.left) / to.width, 1);
      box.setAttribute("x", `${100 * start}%`);
      box.setAttribute("width", `${100 * Math.max(end - start, 0)}%`);
      box.classList.toggle("narrow", end - start < Number(graph.dataset.narrow));
      box.classList.toggle("caller", top < to.top);
      if (end - start >= Number(graph.dataset.faint)) bottom = top + box.height.baseVal.value;
    }
    graph.setAttribute("height", to === WHOLE ? wholeHeight : bottom);
    reset.disabled = to === WHOLE;
  };
  graph.addEventListener("click", (event) => {
    const box = boxAt(event);
    zoom(box && box !== zoomed ? box : WHOLE);
  });
  reset.addEventListener("click", () => zoom(WHOLE));
  document.addEventListener("keydown", (event) => event.key === "Escape" && zoom(WHOLE));

  graph.addEventListener("mousemove", (event) => {
    const box = boxAt(event);
    tip.hidden = !box;
    if (!box) return;
    tip.textContent = box.text;
    const { clientWidth, clientHeight } = document.documentElement;
    const below = event.clientY + 18;
    const fitsBelow = below + tip.offsetHeight < clientHeight;
    const left = Math.min(event.clientX + 12, clientWidth - tip.offsetWidth - 8);
    tip.style.left = `${Math.max(left, 0)}px`;
    tip.style.top = `${fitsBelow ? below : event.clientY - tip.offsetHeight - 8}px`;
  });
  graph.addEventListener("mouseleave", () => (tip.hidden = true));
}
