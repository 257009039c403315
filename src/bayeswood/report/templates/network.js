// Evidence set by a click or typed, and the answers written into the picture.
const picture = document.querySelector("#graph svg"), known = document.querySelector("#known");
const cliques = NETWORK.cliques && junctionTree();
const rows = [...picture.querySelectorAll("[data-row]")].map((cover) => {
  const [node, state] = cover.dataset.row.split(" ").map(Number), figure = cover.previousElementSibling;
  figure.removeAttribute("textLength");
  return { node, state, cover, figure };
});
const fields = [...document.querySelectorAll("#graph input")];
const short = (number) => String(Number(number.toPrecision(4)));
let evidence = NETWORK.evidence;
// Evidence outlasts a reload, unless the page has become another network's.
const subject = JSON.stringify([NETWORK.names, NETWORK.states, NETWORK.done, NETWORK.evidence]);
const remembered = history.state?.subject === subject && history.state.evidence;

function described(node, value) {
  if (!cliques) return `${NETWORK.names[node]} = ${value}`;
  const named = NETWORK.states[node].map((label, state) => (value[state] === 1 ? label : `${label} (${value[state]})`));
  return `${NETWORK.names[node]} = ${named.filter((_, state) => value[state]).join(" | ")}`;
}

function button(words, next) {
  const made = Object.assign(document.createElement("button"), { textContent: words });
  made.onclick = () => fill(next);
  return made;
}

function fill(next) {
  fields.forEach((field, node) => (field.value = next[node] ?? ""));
  show(next);
}

function show(next) {
  const found = cliques ? posteriors(cliques, next) : conditioned(next);
  if (!found) return false;
  evidence = next;
  if (self === top) history.replaceState({ ...history.state, subject, evidence }, "");
  for (const { node, state, cover, figure } of rows) {
    const value = found.answers[node][state];
    const isKnown = evidence[node] !== null || NETWORK.done.includes(node);
    cover.dataset.value = value;
    figure.textContent = cliques ? `${(100 * value).toFixed(1)}%` : short(value);
    if (cliques) {
      const bar = figure.previousElementSibling, track = bar.previousElementSibling;
      bar.setAttribute("width", value * track.getAttribute("width"));
      bar.setAttribute("fill", NETWORK.colours[isKnown ? "known" : "bar"]);
      cover.setAttribute("aria-pressed", Boolean(evidence[node]?.[state]));
      cover.setAttribute("aria-label", `${cover.textContent}, ${figure.textContent}`);
    } else if (isKnown) figure.setAttribute("fill", NETWORK.colours.known);
    else figure.removeAttribute("fill");
  }
  const seen = evidence.flatMap((value, node) =>
    value === null ? [] : [button(`${described(node, value)} ✕`, evidence.with(node, null))],
  );
  const chance = cliques ? WORDS.chance.replace("{p}", short(Math.exp(found.logEvidence))) : "";
  const clear = button(WORDS.clear, evidence.map(() => null));
  known.replaceChildren(...(seen.length ? [WORDS.seen, " ", ...seen, clear, " ", chance] : [WORDS.nothing]));
  return true;
}

function choose({ node, state }, isAdded) {
  const now = NETWORK.states[node].map((_, each) => (evidence[node]?.[each] ? 1 : 0));
  const isAlone = now.every((weight, each) => weight === Number(each === state));
  const next = isAdded || isAlone ? now.with(state, 1 - now[state]) : now.map((_, each) => Number(each === state));
  if (show(evidence.with(node, next.includes(1) ? next : null))) return;
  const notice = Object.assign(document.createElement("b"), { className: "refused" });
  notice.textContent = ` ${WORDS.impossible.replace("{value}", () => described(node, next))}`;
  known.querySelector(".refused")?.remove();
  known.append(notice);
}

function mark(field, isWrong) {
  field.setAttribute("aria-invalid", isWrong);
  field.nextElementSibling.hidden = !isWrong;
}

for (const row of cliques ? rows : []) {
  row.cover.setAttribute("role", "button");
  row.cover.tabIndex = 0;
  row.cover.onmousedown = (event) => event.preventDefault(); // Shift would select text
  row.cover.onclick = (event) => choose(row, event.shiftKey);
  row.cover.onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    choose(row, event.shiftKey);
  };
}
fields.forEach((field, node) => {
  field.disabled = NETWORK.done.includes(node);
  field.oninput = () => {
    // 1,250 is two numbers: the one nearer the node's mean is taken.
    const distance = (number) => Math.abs(number - NETWORK.means[node]);
    const [value = null] = readings(field.value).filter(Number.isFinite).sort((a, b) => distance(a) - distance(b));
    mark(field, value === null && field.value.trim() !== "");
    show(evidence.with(node, value));
  };
  field.form.onsubmit = (event) => event.preventDefault();
});
// The link saves the picture as it now stands.
document.querySelector("#graph a[download]").onclick = ({ currentTarget }) => {
  currentTarget.href = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(picture))}`;
};
picture.setAttribute("role", "group");
known.hidden = false;
fill(evidence);
if (remembered) fill(remembered);
