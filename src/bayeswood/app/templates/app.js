// Uploads, progress, and the memory of what was typed. The server makes every page.
const every = (selector, root = document) => [...root.querySelectorAll(selector)];

// What was typed stays with this entry of the tab's history, so reload and Back bring it back.
const typable = every("input:not([type=file], [type=hidden]), select, textarea, .drop [name=file]");
const isTick = (input) => input.type === "checkbox" || input.type === "radio";
const valueOf = (input) => (isTick(input) ? input.checked : input.value);
const keyOf = (input) => `${typable.indexOf(input)} ${input.name}`;
const served = new Map(typable.map((input) => [input, valueOf(input)]));
const isChanged = (input) => valueOf(input) !== served.get(input);
const fileName = document.querySelector("[data-name]");

function remember() {
  const typed = Object.fromEntries(typable.filter(isChanged).map((i) => [keyOf(i), valueOf(i)]));
  history.replaceState({ ...history.state, typed, file: fileName?.textContent }, "");
}

function recall({ typed = {}, file }) {
  for (const input of typable.filter((each) => keyOf(each) in typed)) {
    if (input.closest("[data-at-once]")) continue;
    input[isTick(input) ? "checked" : "value"] = typed[keyOf(input)];
    if (input.name === "file") fileName.textContent = file;
    input.closest("details")?.toggleAttribute("open", true);
    for (const type of ["input", "change"]) input.dispatchEvent(new Event(type, { bubbles: true }));
  }
}

function reflect() {
  for (const list of every("[data-picks]")) {
    for (const part of every("[data-picked]", list.form)) {
      part.hidden = part.disabled = part.dataset.picked !== list.value;
    }
  }
  for (const row of every("[data-column]")) {
    row.hidden = row.dataset.column === row.closest("form").elements.target.value;
    for (const input of every("input, select", row)) input.disabled = row.hidden;
  }
  for (const bar of every("[data-tracked] .pending")) {
    bar.hidden = !typable.some((input) => input.name !== "target" && isChanged(input));
  }
}

function takeFiles(zone) {
  const [number, picker] = every("input", zone);
  const [sending, problem] = every("p", zone);
  let request, isWanted = "atOnce" in zone.dataset;
  const fail = (text) => Object.assign(problem, { textContent: text, hidden: !text });

  // A C4.5 table is two files, which must lie together: its names, then its rows.
  function take(files) {
    const isNames = (file) => /\.names$/i.test(file.name);
    send([...files.filter(isNames).slice(0, 1), ...files.filter((file) => !isNames(file)).slice(0, 1)]);
  }

  function send([file, next], beside = "") {
    request?.abort();
    if (!file) return;
    if (file.size > SETTINGS.mostBytes) return fail(SETTINGS.tooLarge);
    fail("");
    sending.hidden = false;
    request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    request.open("POST", `${SETTINGS.upload}&beside=${beside}&name=${encodeURIComponent(file.name)}`);
    request.upload.onprogress = ({ loaded, total }) => (sending.firstChild.value = loaded / (total || 1));
    request.onloadend = ({ target }) => target === request && (sending.hidden = true);
    request.onerror = () => fail(SETTINGS.unsent);
    request.onload = () => {
      if (request.status !== 200) return fail(request.response?.error ?? SETTINGS.stopped);
      if (next) return send([next], request.response.file);
      number.value = request.response.file;
      sending.hidden = true;
      if (!("atOnce" in zone.dataset)) fileName.textContent = request.response.name;
      remember();
      if (isWanted) number.form.requestSubmit();
    };
    request.send(file);
  }

  picker.onchange = () => {
    take([...picker.files]);
    picker.value = "";
  };
  sending.lastChild.onclick = () => request.abort();
  number.form.addEventListener("submit", (event) => {
    if (sending.hidden && (number.value || number.form.elements.rate?.value)) return;
    event.preventDefault();
    if (sending.hidden) fail(SETTINGS.noFile);
    else isWanted = true;
  });
  addEventListener("dragover", () => zone.classList.add("over"));
  addEventListener("dragleave", () => zone.classList.remove("over"));
  addEventListener("drop", (event) => {
    zone.classList.remove("over");
    take([...event.dataTransfer.files]);
  });
}

async function follow(meter) {
  const [words, bar] = every("span, progress", meter);
  try {
    for (;;) {
      const response = await fetch(meter.dataset.state);
      const { stage, label, share } = response.ok ? await response.json() : {};
      if (stage !== meter.dataset.stage) return location.reload();
      const text = label || SETTINGS.working;
      if (words.textContent !== text) words.textContent = text;
      bar.value = share ?? 0;
    }
  } catch {
    // Leaving the page also ends a request.
    setTimeout(() => (words.textContent = SETTINGS.stopped), 1000);
  }
}

// A browser would leave the page for a file that is dropped beside the zone.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
// A second click would start a second run.
addEventListener("submit", (event) => {
  if (event.defaultPrevented || event.target.method !== "post") return;
  if (event.target.ariaBusy) event.preventDefault();
  event.target.ariaBusy = "true";
});
addEventListener("pageshow", () => every("[aria-busy]").forEach((form) => (form.ariaBusy = null)));
if (innerWidth <= 1050) every("[data-wide-only]").forEach((part) => (part.open = false));
every(".drop").forEach(takeFiles);
every("[data-state]").forEach(follow);
for (const time of every("time")) {
  time.textContent = new Date(time.dateTime).toLocaleString(document.documentElement.lang, { dateStyle: "medium", timeStyle: "short" });
}
// What was typed goes along to the other language, and to the table's choices on the way elsewhere.
every(".top a:not(.skip), a[data-step]").forEach((link) => link.addEventListener("click", async (event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey || !typable.some(isChanged)) return;
  if (link.hreflang) return void (sessionStorage.typed = JSON.stringify(history.state));
  const form = document.querySelector("form[data-choices]");
  if (!form) return;
  event.preventDefault();
  const body = new URLSearchParams([...new FormData(form), ["leaving", ""]]);
  await fetch(form.action, { method: "POST", body, redirect: "manual" }).finally(() => location.assign(link.href));
}));
const carried = JSON.parse(sessionStorage.typed ?? "null");
sessionStorage.removeItem("typed");
recall(carried ?? history.state ?? {});
if (carried) remember();
reflect();
addEventListener("input", () => (remember(), reflect()));
addEventListener("hashchange", remember);
