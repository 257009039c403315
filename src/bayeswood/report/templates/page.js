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
  };
}
// A drawing that is wider than the screen opens at its root, not at an empty corner.
for (const frame of document.querySelectorAll("[data-focus]")) {
  frame.scrollLeft = frame.dataset.focus * frame.scrollWidth - frame.clientWidth / 2;
}
// Inside a notebook's frame, a plain link would load the notebook itself.
for (const link of document.querySelectorAll(".bayeswood nav a")) {
  link.onclick = (event) => {
    event.preventDefault();
    document.querySelector(link.getAttribute("href")).scrollIntoView();
  };
}
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details.fold:not([open])");
  for (const each of closed) each.open = true;
  addEventListener("afterprint", () => closed.forEach((each) => (each.open = false)), { once: true });
});
