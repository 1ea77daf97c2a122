// The page's state, and the mouse, keys and updates that change it.

const MIN_SPAN_SECONDS = 2;
const LIVE_SPAN_SECONDS = 120;
const STALE_MS = 20_000; // a running session reports every few seconds

const snapshot = JSON.parse($("snapshot").textContent); // null unless this page is an exported file
const meeting = new Meeting();
const player = new Player(() => refresh("heads"), showProblem);
const view = { from: 0, span: 1 };
let selectedId = null;
let following = false;
let connected = false;
let grewAt = -Infinity;

const selected = () => meeting.byId.get(selectedId);
const extent = () => Math.max(meeting.about.duration * (meeting.about.finished ? 1 : 1.02), meeting.about.finished ? MIN_SPAN_SECONDS : LIVE_SPAN_SECONDS);
const describe = (turn) =>
  `${meeting.speakers.get(turn.speaker)?.label}: ${clock(turn.start, 1)} to ${clock(turn.end, 1)} (${(turn.end - turn.start).toFixed(1)} s)`;

// Drawing: once a frame at most, and beside the lanes only the parts that are out of date.

const outdated = new Set();

function refresh(...parts) {
  if (!outdated.size) requestAnimationFrame(draw);
  for (const part of ["lanes", ...parts]) outdated.add(part);
}

function draw() {
  const parts = new Set(outdated);
  outdated.clear();
  if (parts.has("heads")) showHeads(meeting, { soloist: player.soloist, onName: snapshot ? null : giveName, onSolo: playOnly });
  if (parts.has("overview")) drawOverview($("density"), meeting, extent());
  if (parts.has("statistics")) showStatistics(meeting, ...($("in-view").checked ? [view.from, view.from + view.span] : [0, Infinity]));
  const fading = drawLanes($("lanes"), meeting, view, selected(), player.position);
  $("window").style.left = `${(100 * view.from) / extent()}%`;
  $("window").style.width = `${(100 * view.span) / extent()}%`;
  setText("range", `${clock(view.from)} to ${clock(view.from + view.span)}`);
  setText("play", player.playing ? "Pause" : "Play");
  setText("selection", selected() ? describe(selected()) : "Click a turn, or use the arrow keys");
  $("follow").ariaPressed = following;
  if (player.playing) keepPlayheadInView();
  if (fading || player.playing) refresh();
}

/** Writing only what changed spares layout, and screen readers a repeat. */
function setText(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

function showProblem(message) {
  $("problem").hidden = !message;
  setText("problem", message);
}

function showStatus() {
  const live = connected && !meeting.about.finished && performance.now() - grewAt < STALE_MS;
  const status = live ? "Live" : meeting.about.finished ? "Finished" : "Unfinished";
  setText("status", snapshot || connected ? status : "Disconnected");
  $("status").classList.toggle("live", live);
}

function receive(update) {
  const first = !meeting.about.title;
  if (!first && update.about.duration > meeting.about.duration) grewAt = performance.now();
  const fitted = view.span >= extent();
  meeting.update(update);
  const { title, utc, room, duration, finished, audible } = meeting.about;
  document.title = `${title} · live-aib`;
  setText("title", title);
  const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
  const began = utc && new Date(utc).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const facts = [room, began, clock(duration), counted(meeting.speakers.size, "speaker"), counted(meeting.turns.length, "turn")];
  setText("facts", facts.filter(Boolean).join(" · "));
  document.body.classList.toggle("audible", audible);
  $("empty").hidden = meeting.turns.length > 0;
  $("follow").hidden = finished || Boolean(snapshot);
  if (first) following = !$("follow").hidden;
  if (following) follow(first ? LIVE_SPAN_SECONDS : view.span);
  else look(view.from, first || fitted ? extent() : view.span);
  following &&= !finished;
  showStatus();
  refresh("heads", "overview", "statistics");
}

// Moving about

function look(from, span = view.span) {
  view.span = Math.min(Math.max(span, MIN_SPAN_SECONDS), extent());
  view.from = Math.max(0, Math.min(from, extent() - view.span));
  following = false;
  refresh(...($("in-view").checked ? ["statistics"] : []));
}

function follow(span = view.span) {
  look(meeting.about.duration - 0.98 * span, span);
  following = true;
}

function zoom(factor, anchor) {
  const span = Math.max(view.span * factor, MIN_SPAN_SECONDS);
  if (following && anchor === undefined) return follow(span);
  anchor ??= inView(selected()?.start) ? selected().start : view.from + view.span / 2;
  look(anchor - ((anchor - view.from) * span) / view.span, span);
}

const inView = (time) => time >= view.from && time <= view.from + view.span;

/** Turn the page when the playhead leaves it, unless the user has gone to look elsewhere. */
let playheadWasInView = false;

function keepPlayheadInView() {
  if (playheadWasInView && !inView(player.position)) look(player.position - 0.05 * view.span);
  playheadWasInView = inView(player.position);
}

function pan(seconds) {
  playheadWasInView = false;
  look(view.from + seconds);
}

function select(turn) {
  if (!turn) return;
  selectedId = turn.id;
  if (!inView(turn.start)) pan(turn.start - 0.3 * view.span - view.from);
  if (player.playing) refresh();
  else player.stop(turn.start);
}

function step(direction, sameSpeaker) {
  const turn = selected();
  if (!turn) return select(meeting.turns.find(({ end }) => end > view.from) ?? meeting.turns.at(-1));
  const turns = sameSpeaker ? meeting.speakers.get(turn.speaker).turns : meeting.turns;
  select(turns[turns.indexOf(turn) + direction]);
}

function changeLane(direction) {
  const turn = selected();
  if (!turn) return step(direction);
  const speakers = [...meeting.speakers.values()].filter(({ turns }) => turns.length);
  const neighbour = speakers[speakers.findIndex(({ id }) => id === turn.speaker) + direction];
  if (neighbour) select(nearestTurn(neighbour.turns, turn.start));
}

// Listening and naming

function play(turns, time, soloist) {
  if (!meeting.about.audible) return;
  showProblem("");
  playheadWasInView = true;
  player.play(turns, time, soloist);
}

const playTurn = (turn) => turn && play(() => [turn], Math.max(0, turn.start - MARGIN_SECONDS));

/** Play from the playhead, or from the start if nothing comes after it. */
function playOn(turns, soloist) {
  const time = player.position ?? view.from;
  play(turns, turns().some(({ end }) => end > time) ? time : 0, soloist);
}

const togglePlay = () => (player.playing ? player.stop() : playOn(() => meeting.turns));
const playOnly = (id) => (player.soloist === id ? player.stop() : playOn(() => meeting.speakers.get(id)?.turns ?? [], id));

function giveName(speaker, name) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify({ speaker, name }) };
  ask("name", request).then(() => showProblem(""), (error) => showProblem(`The name was not saved: ${error.message}`));
}

// Mouse and touch

const lanes = $("lanes");
const timeAt = (event) => view.from + (event.offsetX / lanes.clientWidth) * view.span;
let drag = null;

function turnAt(event) {
  const speaker = [...meeting.speakers.values()][Math.floor((event.offsetY - RULER) / LANE)];
  const [time, slack] = [timeAt(event), (3 * view.span) / lanes.clientWidth];
  const turn = speaker && nearestTurn(speaker.turns, time);
  return turn && time >= turn.start - slack && time <= turn.end + slack ? turn : null;
}

lanes.onpointerdown = (event) => {
  if (event.button !== 0) return;
  drag = { x: event.clientX, moved: false };
  lanes.setPointerCapture(event.pointerId);
};
lanes.onpointermove = (event) => {
  if (drag && (drag.moved ||= Math.abs(event.clientX - drag.x) > 4)) {
    pan(((drag.x - event.clientX) / lanes.clientWidth) * view.span);
    drag.x = event.clientX;
  }
  const turn = !drag && turnAt(event);
  lanes.classList.toggle("on-turn", Boolean(turn));
  $("tip").hidden = !turn;
  if (!turn) return;
  setText("tip", describe(turn));
  $("tip").style.left = `${Math.min(event.clientX + 12, innerWidth - $("tip").scrollWidth - 24)}px`;
  $("tip").style.top = `${event.clientY + 18}px`;
};
lanes.onpointerup = (event) => {
  const [clicked, turn] = [drag?.moved === false, turnAt(event)];
  drag = null;
  if (clicked && turn) {
    selectedId = turn.id;
    refresh();
    playTurn(turn);
  } else if (clicked && event.offsetY < RULER) {
    play(() => meeting.turns, timeAt(event));
  }
};
lanes.onpointercancel = () => (drag = null);
lanes.onpointerleave = () => ($("tip").hidden = true);
lanes.onwheel = (event) => {
  event.preventDefault();
  if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan((event.deltaX / lanes.clientWidth) * view.span);
  else zoom(Math.exp(event.deltaY / 300), timeAt(event));
};
$("overview").onpointerdown = $("overview").onpointermove = (event) => {
  if (event.buttons !== 1) return;
  $("overview").setPointerCapture(event.pointerId);
  const { left, width } = $("overview").getBoundingClientRect();
  pan(((event.clientX - left) / width) * extent() - view.span / 2 - view.from);
};

// Keys and buttons

const actions = {
  ArrowLeft: ({ shiftKey }) => step(-1, shiftKey),
  ArrowRight: ({ shiftKey }) => step(1, shiftKey),
  ArrowUp: () => changeLane(-1),
  ArrowDown: () => changeLane(1),
  Home: () => select(meeting.turns[0]),
  End: () => select(meeting.turns.at(-1)),
  Enter: () => playTurn(selected()),
  " ": togglePlay,
  o: () => selected() && playOnly(selected().speaker),
  n: () => heads.get(selected()?.speaker)?.input.select(),
  "+": () => zoom(0.5),
  "=": () => zoom(0.5),
  "-": () => zoom(2),
  0: () => look(0, extent()),
  "[": () => pan(-view.span / 2),
  "]": () => pan(view.span / 2),
  f: () => (following || $("follow").hidden ? look(view.from) : follow()),
  "?": () => $("keys").showModal(),
};
const buttons = { play: " ", previous: "ArrowLeft", next: "ArrowRight", follow: "f", "zoom-in": "+", "zoom-out": "-", fit: "0", help: "?" };
for (const [id, key] of Object.entries(buttons)) $(id).onclick = actions[key];

document.onkeydown = (event) => {
  const action = actions[event.key] ?? actions[event.key.toLowerCase()];
  const typing = event.target.matches(".head input") || $("keys").open;
  const pressing = ["Enter", " "].includes(event.key) && event.target.matches("button, summary, a, input");
  const shortcut = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (!action || typing || pressing || shortcut) return;
  event.preventDefault();
  action(event);
};
$("in-view").onchange = () => refresh("statistics");
new ResizeObserver(() => refresh("overview")).observe($("timeline"));
matchMedia("(prefers-color-scheme: dark)").onchange = () => refresh();

// The meeting

if (snapshot) {
  receive(snapshot);
} else {
  document.body.classList.add("served");
  const updates = new EventSource("updates");
  updates.addEventListener("formats", ({ data }) =>
    $("formats").replaceChildren(...JSON.parse(data).map((format) => element("a", { href: `export/${format}` }, format))));
  updates.addEventListener("problem", ({ data }) => {
    updates.close();
    connected = false;
    showProblem(JSON.parse(data));
  });
  updates.onmessage = ({ data }) => {
    connected = true;
    receive(JSON.parse(data));
  };
  updates.onerror = () => (connected = false);
  setInterval(showStatus, 1000);
}
