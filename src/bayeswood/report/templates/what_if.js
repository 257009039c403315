// The form. `explain`, `predict`, `rankedPlaces`, CLASSES and ATTRIBUTES come from the export
// above, as does what reads a text; nothing here scores.
const { fields, subjects, tests, labels, colours, card, pointsPerNat, words } = SETTINGS;
const MOST_CLASSES = 8, MOST_REASONS = 8, MOST_PATHS = 3, MOST_TOTALS = 3;
const RULED_OUT = -50;
const form = document.querySelector(".what-if form");
const inputs = [...form.querySelectorAll("input, select, textarea")];
const placeOf = new Map(fields.map((field, place) => [field.name, place]));
const language = document.documentElement.lang;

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

// A field's value as the model takes it, as it is shown, and what the reader must be told about it.
function entry({ title: name, levels, span, codes, decimalComma, isText }, input) {
  const text = input.value.trim(), notices = [];
  if (isText) return { value: input.value, shown: text.replace(/^(.{40}).+/su, "$1…") || words.missing, notices };
  const isInside = (value) => !span || (value >= span[0] && value <= span[1]);
  if (levels) return { value: text ? levels[text] : null, shown: input.selectedOptions[0].text, notices };
  let value = text || null;
  if (text && input.type === "text") {
    const [point, comma] = text === input.defaultValue ? [Number(text), NaN] : readings(text);
    const [likelier, other] = decimalComma || (language !== "en" && text.includes(",")) ? [comma, point] : [point, comma];
    value = Number.isNaN(likelier) || (isInside(other) && !isInside(likelier) && !Number.isNaN(other)) ? other : likelier;
    // 1,250 is two different numbers. So is 1.250, but to say so helps only if both could be meant.
    const isAmbiguous = point !== comma && !Number.isNaN(point + comma);
    if (isAmbiguous && (value !== Number(text) || isInside(comma))) notices.push(say(words.read, { name, text, value }));
  }
  if (Number.isNaN(value) || input.validity.badInput) {
    value = null;
    notices.push(say(words.invalid, { name }));
  } else if (value !== null && !isInside(value) && !codes.includes(value)) {
    const [low, high] = span.map((end) => (typeof end === "number" ? Number(end.toPrecision(10)) : end));
    notices.push(say(words.outside, { name, value, low, high }));
  }
  return { value, shown: value ?? words.missing, notices };
}

function shownValue(name) {
  const attribute = ATTRIBUTES.find((each) => each.name === name), place = placeOf.get(attribute.source ?? name);
  const { value, shown } = entry(fields[place], inputs[place]);
  if (!attribute.words) return `${fields[place].title} = ${shown}`;
  return `${name} = ${[words.no, words.yes, words.missing][read(attribute, { [attribute.source]: value })]}`;
}

// The points of each word of a text for the winner; null for one that a line or a test asks about.
function countedWords(name, { members = [], lines, paths }, winner, rival) {
  const terms = members.flatMap((member) => member.terms), counted = new Map();
  const used = lines?.filter((line) => line.times) ?? paths?.flatMap((path) => path.steps) ?? terms;
  const names = new Set(used.flatMap((each) => each.attributes ?? [each.attribute]));
  for (const each of ATTRIBUTES) if (each.source === name && names.has(each.name)) each.words.forEach((word) => counted.set(word, null));
  for (const [word, scores] of terms.find((term) => term.attributes[0] === name)?.words ?? []) {
    counted.set(word, pointsPerNat * (Math.max(scores[winner], RULED_OUT) - Math.max(scores[rival], RULED_OUT)));
  }
  return counted;
}

// The text with its words marked in the colour of the class that they favour. A pair's points are shared.
function markedText({ name, title }, typed, why, winner, rival) {
  const text = composed(typed), found = [...text.matchAll(TOKEN)], tokens = found.map(([token]) => lowered(token));
  const counted = countedWords(name, why, winner, rival);
  const weights = tokens.map((token, i) => {
    const own = [token, `${tokens[i - 1] ?? ""} ${token}`, `${token} ${tokens[i + 1] ?? ""}`].map((word) => counted.get(word));
    return own.includes(null) ? null : (own[0] ?? 0) + ((own[1] ?? 0) + (own[2] ?? 0)) / 2;
  });
  const most = Math.max(...weights.map(Math.abs)), marked = element("p", { className: "marked" });
  let end = 0;
  found.forEach(({ 0: token, index }, i) => {
    const points = weights[i];
    if (points !== null && !(Math.abs(points) > most / 10)) return;
    const mark = element("mark", points === null ? {} : { title: signed(points) }, token);
    if (points !== null) {
      const colour = colours[points > 0 ? winner : rival];
      mark.style.background = `color-mix(in srgb, ${colour} ${percent(0.1 + (0.4 * Math.abs(points)) / most)}, white)`;
      mark.className = points > 0 ? "" : "against";
    }
    marked.append(text.slice(end, index), mark);
    end = index + token.length;
  });
  marked.append(text.slice(end));
  return end ? [element("h3", {}, say(words.marked, { name: title })), marked] : [];
}

function probabilityBars(ranked, probabilities) {
  const cells = ranked.slice(0, MOST_CLASSES).flatMap((k) => {
    const figure = element("small", {}, percent(probabilities[k]));
    Object.assign(figure.dataset, { label: CLASSES[k], probability: probabilities[k] });
    return [element("span", {}, labels[k]), bar(0, probabilities[k], colours[k]), figure];
  });
  const rest = ranked.slice(MOST_CLASSES), share = rest.reduce((total, k) => total + probabilities[k], 0);
  if (rest.length) cells.push(element("span", {}, words.rest), bar(0, share, "#9aa3ad"), element("small", {}, percent(share)));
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
  const described = (names) => names.map(shownValue).join(", ");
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
    const items = steps.map(({ when, shared }) => {
      const test = (Object.hasOwn(tests, when) ? tests[when] : when).replaceAll(" <= ", " ≤ ");
      return element("li", { className: shared ? "shared" : "" }, test);
    });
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

function listedReasons(row, winner) {
  const items = rankedPlaces(row).map((place) => element("li", {}, shownValue(ATTRIBUTES[place].name)));
  if (!items.length) return [];
  return [element("h3", {}, say(words.reasons, { winner: labels[winner] })), element("ol", { id: "reasons" }, ...items)];
}

function answer() {
  const entries = fields.map((field, place) => entry(field, inputs[place]));
  const row = Object.fromEntries(fields.map(({ name }, place) => [name, entries[place].value]));
  entries.forEach(({ notices }, place) => inputs[place].classList.toggle("doubtful", notices.length > 0));
  const why = explain(row);
  const probabilities = CLASSES.map((label) => why.probabilities[label]);
  const winner = CLASSES.indexOf(predict(row));
  const others = [...CLASSES.keys()].filter((k) => k !== winner);
  others.sort((a, b) => probabilities[b] - probabilities[a]);
  const notices = entries.flatMap((each) => each.notices).concat(why.impossible ? [words.impossible] : []);
  const hasTerms = why.members && !why.impossible && others.length;
  if (card) markLines(why.lines);
  document.querySelector("#answer").replaceChildren(
    element("p", { className: "verdict" }, element("b", {}, labels[winner]), ` ${percent(probabilities[winner])}`),
    ...notices.map((text) => element("p", { className: "notice" }, text)),
    probabilityBars([winner, ...others], probabilities),
    ...fields.flatMap((field) => (field.isText && others.length ? markedText(field, row[field.name], why, winner, others[0]) : [])),
    ...(card && card.good !== null ? listedReasons(row, winner) : []),
    ...(card ? reasonsFromLines(why, [winner, ...others]) : []),
    ...(why.paths ? reasonsFromPaths(why.paths) : hasTerms ? reasonsFromTerms(why.members, winner, others[0]) : []),
  );
}

function update() {
  try {
    answer();
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    document.querySelector("#answer").replaceChildren(element("p", { className: "notice" }, words.tooManyGaps));
  }
}

form.addEventListener("input", update);
form.addEventListener("reset", () => setTimeout(update)); // the fields change after the event
form.addEventListener("submit", (event) => event.preventDefault());
update();
