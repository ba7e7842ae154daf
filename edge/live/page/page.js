const NOW_EVERY_MS = 1000;
const DAY_EVERY_MS = 15000;
const TIMEOUT_MS = 5000;
const WINDOW_SECONDS = 10;
const HOUR = 3600;
const DAY = 24 * HOUR;
const TOP_SCENES = 5;
const QUIETEST_DB = -80;
const PALETTE = ["#3b82c4", "#f08c2e", "#4fa35a", "#d9534f", "#8e6bbf", "#e3c239", "#3cbcc3", "#e587bd",
  "#8c5a44", "#a5c94a", "#24478f", "#f5b899"];
const GREYS = new Map([["unknown", "#9ca3af"], ["silence", "#4b5563"]]);

const token = new URLSearchParams(location.search).get("token");
const $ = (id) => document.getElementById(id);
let shownSeconds = null;

// Children are appended as nodes or text, so a label is never read as markup.
function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

async function ask(path, body) {
  const response = await fetch(`api/${path}`, {
    method: body ? "POST" : "GET",
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const answer = await response.json();
  if (!response.ok) throw new RangeError(answer.error);
  return answer;
}

const explain = (error) => (error instanceof RangeError ? error.message : "The listener does not answer.");
const percent = (share) => `${Math.round(share * 100)}%`;

function duration(seconds) {
  const minutes = Math.round(seconds / 60);
  if (seconds < 60) return `${Math.round(seconds)} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

function fill(bar, share) {
  bar.style.setProperty("--filled", percent(Math.max(share, 0)));
  return bar;
}

// Redrawing what has not changed would close an open list, or make a screen reader repeat it.
const drawn = new Map();
function changed(key, value) {
  const before = drawn.get(key);
  drawn.set(key, JSON.stringify(value));
  return before !== drawn.get(key);
}

function showStatus(status) {
  const heard = status?.scores ? status : null;
  const segment = heard?.segment;
  const scene = (segment ?? heard)?.label ?? (status ? "No audio" : "Listening…");
  if (changed("scene", scene)) {
    $("scene").textContent = scene;
    document.title = `${scene} · hearscene`;
  }
  if (changed("problem", status?.problem ?? "")) $("problem").textContent = status?.problem ?? "";
  $("detail").textContent = segment ? `for ${duration(segment.end - segment.start)}` : heard ? "settling" : "";
  $("dropped").textContent = status?.dropped_seconds ? `${duration(status.dropped_seconds)} of audio dropped` : "";
  fill($("level"), heard ? 1 - heard.level_db / QUIETEST_DB : 0);
  $("decibels").textContent = heard ? `${Math.round(heard.level_db)} dBFS` : "";
  const ranked = Object.entries(heard?.scores ?? {}).sort((a, b) => b[1] - a[1]);
  $("scores").replaceChildren(...ranked.slice(0, TOP_SCENES).map(([label, score]) =>
    element("li", {}, element("span", {}, label), fill(element("span", { className: "bar" }), score),
      element("span", {}, percent(score)))));
}

function showSpectrogram(spectrogram, seconds) {
  const canvas = $("spectrogram");
  canvas.style.visibility = spectrogram ? "" : "hidden";
  if (!spectrogram || seconds === shownSeconds) return;
  const cells = atob(spectrogram.cells);
  const { bands } = spectrogram;
  const image = new ImageData(cells.length / bands, bands);
  for (let cell = 0; cell < cells.length; cell++) {
    const heat = cells.charCodeAt(cell) / 255;
    const pixel = (bands - 1 - (cell % bands)) * image.width + Math.floor(cell / bands);
    image.data.set([7 + 248 * heat ** 3, 16 + 230 * heat, 26 + 150 * Math.sin(2.2 * heat), 255], pixel * 4);
  }
  Object.assign(canvas, { width: image.width, height: bands });
  canvas.getContext("2d").putImageData(image, 0, 0);
  // The newest second starts beyond the right edge and slides in while the next one is heard.
  const visible = Math.min(seconds, WINDOW_SECONDS);
  const second = 100 / (WINDOW_SECONDS - 1);
  canvas.style.width = `${visible * second}%`;
  if (!matchMedia("(prefers-reduced-motion)").matches) {
    canvas.animate({ translate: [`${100 / visible}%`, "0"] }, NOW_EVERY_MS);
  }
  shownSeconds = seconds;
}

function showOutcome(text, isWarning = false) {
  Object.assign($("outcome"), { textContent: text, className: isWarning ? "warning" : "" });
}

function showEnrolment(enrolment) {
  $("record").disabled = Boolean(enrolment?.running);
  $("progress").hidden = !enrolment?.running;
  if (!enrolment) return;
  const { label, running, error, resembles } = enrolment;
  $("progress").value = enrolment.recorded / enrolment.seconds;
  if (!changed("enrolment", [label, running, error, resembles])) return;
  if (running) showOutcome(`Recording “${label}”…`);
  else if (error) showOutcome(`Not learned: ${error}`, true);
  else if (resembles) showOutcome(`Learned “${label}”, but it sounds like “${resembles}”.`, true);
  else showOutcome(`Learned “${label}”.`);
}

async function send(path, label) {
  try {
    await ask(path, { label });
    if (path === "enroll") drawn.delete("enrolment");
    else showOutcome(`Forgot “${label}”.`);
  } catch (error) {
    showOutcome(explain(error), true);
  }
}

function showLabels(labels, enrolled) {
  if (!changed("labels", [labels, enrolled])) return;
  $("labels").replaceChildren(...labels.map((value) => element("option", { value })));
  $("enrolled").replaceChildren(...Object.entries(enrolled).map(([label, seconds]) => {
    const onclick = () => confirm(`Forget “${label}” and delete its audio?`) && send("forget", label);
    return element("li", {}, `${label} (${duration(seconds)})`, element("button", { onclick }, "Forget"));
  }));
}

async function refreshNow() {
  try {
    const now = await ask("now");
    $("name").textContent = now.name;
    $("profile").textContent = now.profile;
    showStatus(now.status);
    const segment = now.status?.segment;
    if (changed("segment", [segment?.label, segment?.start])) refreshDay();
    showSpectrogram(now.spectrogram, now.status?.seconds);
    showEnrolment(now.enrolment);
    showLabels(now.labels, now.enrolled);
  } catch (error) {
    showStatus({ problem: explain(error) });
    showSpectrogram(null);
  }
}

function showDay({ now, scenes }) {
  const position = (time) => (100 * (time - now + DAY)) / DAY;
  const clock = (time, minute) => new Date(time * 1000).toLocaleTimeString([], { hour: "numeric", minute });
  const present = [...new Set(scenes?.map(([label]) => label))].filter((label) => !GREYS.has(label)).sort();
  const colour = (label) => GREYS.get(label) ?? PALETTE[present.indexOf(label) % PALETTE.length];
  const totals = new Map();
  const stripes = document.createDocumentFragment();
  for (const [label, from, to] of scenes ?? []) {
    const [start, end] = [Math.max(from, now - DAY), Math.min(to, now)];
    if (end <= start) continue;
    totals.set(label, (totals.get(label) ?? 0) + end - start);
    const stripe = element("div", { title: `${label}, from ${clock(from, "2-digit")}` });
    Object.assign(stripe.style, {
      right: `${100 - position(end)}%`, width: `${position(end) - position(start)}%`, background: colour(label),
    });
    stripes.append(stripe);
  }
  $("day").replaceChildren(stripes);

  $("hours").replaceChildren();
  const lastHour = new Date(now * 1000).setMinutes(0, 0, 0) / 1000;
  for (let time = lastHour - HOUR; time > now - DAY + HOUR; time -= HOUR) {
    if (new Date(time * 1000).getHours() % 6) continue;
    $("hours").appendChild(element("span", {}, clock(time))).style.left = `${position(time)}%`;
  }

  $("legend").replaceChildren(...[...totals].sort((a, b) => b[1] - a[1]).map(([label, seconds]) => {
    const dot = element("i");
    dot.style.background = colour(label);
    return element("li", {}, dot, label, element("span", { className: "soft" }, ` ${duration(seconds)}`));
  }));
  $("day-note").textContent = scenes ? "" : "The history is off: start the listener with --history.";
}

async function refreshDay() {
  try {
    showDay(await ask("day"));
  } catch (error) {
    $("day-note").textContent = explain(error);
  }
}

// A hidden tab asks for nothing.
async function repeat(refresh, period) {
  for (;;) {
    if (document.hidden) {
      await new Promise((resume) => document.addEventListener("visibilitychange", resume, { once: true }));
    }
    await Promise.all([refresh(), new Promise((resume) => setTimeout(resume, period))]);
  }
}

$("enroll").addEventListener("submit", (event) => {
  event.preventDefault();
  send("enroll", $("label").value);
});
repeat(refreshNow, NOW_EVERY_MS);
repeat(refreshDay, DAY_EVERY_MS);
