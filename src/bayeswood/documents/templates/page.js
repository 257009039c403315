// The outline of a tree: its buttons, the way to it from the drawing, and printing.
for (const button of document.querySelectorAll("button[data-open]")) {
  button.parentElement.hidden = false;
  button.onclick = () => {
    for (const each of document.querySelectorAll(".outline details")) {
      each.open = button.dataset.open === "all";
    }
  };
}
for (const box of document.querySelectorAll("[data-node]")) {
  box.onclick = () => {
    const line = document.querySelector(`[data-opens="${box.dataset.node}"]`);
    for (let each = line; each; each = each.parentElement.closest("details")) each.open = true;
    document.querySelector(".found")?.classList.remove("found");
    line?.classList.add("found");
    (line ?? document.querySelector(".outline")).scrollIntoView();
    line?.querySelector("summary")?.focus();
  };
}
// On a telephone, a wide table's rows wrap, and each cell shows its own heading.
for (const table of document.querySelectorAll(".scroll > table.figures")) {
  const [heads, ...rows] = table.rows;
  const isPlain = heads.cells.length > 3 && rows.every((row) => row.cells.length === heads.cells.length);
  table.classList.toggle("wraps", isPlain);
  for (const cell of isPlain ? table.querySelectorAll("td") : []) {
    cell.dataset.heading = heads.cells[cell.cellIndex].textContent;
  }
}
// A drawing that is wider than the screen opens at its root, not at an empty corner.
function showRoots(within) {
  for (const frame of within.querySelectorAll("[data-focus]")) {
    frame.scrollLeft = frame.dataset.focus * frame.scrollWidth - frame.clientWidth / 2;
  }
}
showRoots(document);
addEventListener("toggle", (event) => showRoots(event.target), true);
// Inside a notebook's frame, a plain link would load the notebook itself.
for (const link of location.protocol === "about:" ? document.querySelectorAll(".bayeswood nav a") : []) {
  link.onclick = (event) => {
    event.preventDefault();
    const section = document.querySelector(link.getAttribute("href"));
    section.scrollIntoView();
    section.focus();
  };
}
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open])");
  for (const each of closed) each.open = true;
  addEventListener("afterprint", () => closed.forEach((each) => (each.open = false)), { once: true });
});
