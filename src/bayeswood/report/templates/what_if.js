// The form. `explain`, `predict` and CLASSES come from the export above; nothing here scores.
const { fields, subjects, labels, colours, card, pointsPerNat, words } = SETTINGS;
const MOST_CLASSES = 8, MOST_REASONS = 8, MOST_PATHS = 3, MOST_TOTALS = 3;
const RULED_OUT = -50;
const form = document.querySelector(".what-if form");
const inputs = [...form.querySelectorAll("input, select")];
const inputOf = new Map(fields.map((field, place) => [field.name, inputs[place]]));

const say = (text, values) => text.replace(/\{(\w+)\}/g, (_, name) => values[name]);
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const signed = (points) => (Math.round(points) < 0 ? "−" : "+") + Math.abs(Math.round(points));

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function bar(start, share, colour) {
  const part = element("i", {});
  Object.assign(part.style, { marginLeft: percent(start), width: percent(share), background: colour });
  return element("span", { className: "bar" }, part);
}

function currentRow() {
  const valueOf = ({ levels }, { value, type }) =>
    value === "" ? null : levels ? levels[value] : type === "number" ? Number(value) : value;
  return Object.fromEntries(fields.map((field, k) => [field.name, valueOf(field, inputs[k])]));
}

function shownValue(name) {
  const input = inputOf.get(name);
  return input.selectedOptions?.[0].text ?? (input.value || words.missing);
}

function probabilityBars(ranked, probabilities) {
  const cells = ranked.slice(0, MOST_CLASSES).flatMap((k) => {
    const figure = element("small", {}, percent(probabilities[k]));
    Object.assign(figure.dataset, { label: CLASSES[k], probability: probabilities[k] });
    return [element("span", {}, labels[k]), bar(0, probabilities[k], colours[k]), figure];
  });
  return element("div", { className: "bars" }, ...cells);
}

function reasonsFromTerms(members, winner, rival) {
  const totals = new Map();
  const bounded = (score) => (Number.isFinite(score) ? score : RULED_OUT);
  members.forEach(({ weight, terms }, m) =>
    terms.forEach(({ scores }, t) => {
      const key = JSON.stringify(subjects[m][t]);
      const points = weight * pointsPerNat * (bounded(scores[winner]) - bounded(scores[rival]));
      totals.set(key, (totals.get(key) ?? 0) + points);
    }),
  );
  const described = (names) => names.map((name) => `${name} = ${shownValue(name)}`).join(", ");
  const reasons = [...totals]
    .map(([key, points]) => [described(JSON.parse(key)) || words.start, points])
    .filter(([, points]) => Math.abs(points) > 1e-9)
    .sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  const rest = reasons.splice(MOST_REASONS);
  if (rest.length) reasons.push([words.rest, rest.reduce((total, each) => total + each[1], 0)]);
  const most = 2 * Math.max(...reasons.map(([, points]) => Math.abs(points)));
  const cells = reasons.flatMap(([text, points]) => [
    element("span", {}, text),
    bar(0.5 + Math.min(points, 0) / most, Math.abs(points) / most, colours[points > 0 ? winner : rival]),
    element("small", {}, signed(points)),
  ]);
  return [
    element("h3", {}, say(words.favours, { winner: labels[winner], rival: labels[rival] })),
    element("div", { className: "bars reasons" }, ...cells),
  ];
}

function reasonsFromPaths(paths) {
  const list = ({ steps, weight }) => {
    const items = steps.map(({ when, shared }) =>
      element("li", { className: shared ? "shared" : "" }, when.replace(" <= ", " ≤ ").replace("(missing)", words.missing)),
    );
    return [paths.length > 1 ? element("b", {}, percent(weight)) : "", element("ol", {}, ...items)];
  };
  return [
    element("h3", {}, words.path),
    paths.length > 1 ? element("p", { className: "note" }, say(words.shared, { n: paths.length })) : "",
    ...[...paths].sort((a, b) => b.weight - a.weight).slice(0, MOST_PATHS).flatMap(list),
  ];
}

function markLines(lines) {
  for (const row of document.querySelectorAll("[data-line]")) {
    const { times } = lines[row.dataset.line];
    row.classList.toggle("applies", times > 0);
    row.querySelector(".when").dataset.times = times > 1 ? ` × ${times}` : "";
  }
  document.querySelector(".marks").hidden = false;
}

function reasonsFromLines({ lines, totals }, ranked) {
  const shown = card.good === null ? ranked.slice(0, MOST_TOTALS) : [card.good];
  const whole = (points) => String(points).replace("-", "−");
  const row = (text, cells, properties = {}) =>
    element("tr", properties, element("th", { scope: "row" }, text), ...cells.map((cell) => element("td", {}, cell)));
  const applying = lines.flatMap(({ times, points }, n) => {
    const text = card.lines[n] + (times > 1 ? ` (× ${times})` : "");
    return times ? [row(text, shown.map((k) => (n && points[k] ? signed : whole)(points[k])))] : [];
  });
  const heads = shown.map((k) => element("th", {}, say(words.pointsFor, { winner: labels[k] })));
  const total = row(words.total, shown.map((k) => whole(totals[k])), { id: "total" });
  return [element("table", { className: "figures sum" }, element("tr", {}, element("td", {}), ...heads), total, ...applying)];
}

function update() {
  const row = currentRow();
  const why = explain(row);
  const probabilities = CLASSES.map((label) => why.probabilities[label]);
  const winner = CLASSES.indexOf(predict(row));
  const others = [...CLASSES.keys()].filter((k) => k !== winner);
  others.sort((a, b) => probabilities[b] - probabilities[a]);
  const notices = fields
    .filter((_, place) => inputs[place].validity.badInput)
    .map(({ name }) => say(words.invalid, { name }))
    .concat(why.impossible ? [words.impossible] : []);
  const hasTerms = why.members && !why.impossible && others.length;
  if (card) markLines(why.lines);
  document.querySelector("#answer").replaceChildren(
    element("p", { className: "verdict" }, element("b", {}, labels[winner]), ` ${percent(probabilities[winner])}`),
    ...notices.map((text) => element("p", { className: "notice" }, text)),
    probabilityBars([winner, ...others], probabilities),
    ...(card ? reasonsFromLines(why, [winner, ...others]) : []),
    ...(why.paths ? reasonsFromPaths(why.paths) : hasTerms ? reasonsFromTerms(why.members, winner, others[0]) : []),
  );
}

form.addEventListener("input", update);
form.addEventListener("submit", (event) => event.preventDefault());
update();
