// Everything that shows a name. Names only ever become text nodes and attribute values, never markup.

const $ = (id) => document.getElementById(id);

/** An element with properties (those that start with -- are CSS variables) and children. */
function element(tag, properties, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("--")) node.style.setProperty(name, value);
    else node[name] = value;
  }
  node.append(...children);
  return node;
}

const heading = (scope, speaker) =>
  element("th", { scope, title: speaker.label }, element("span", { className: "dot", "--colour": speaker.colour }), speaker.label);

/** The lanes' headings are kept between updates, so that typing a name is not disturbed. */
const heads = new Map();

function showHeads(meeting, { soloist, onName, onSolo }) {
  for (const [id, head] of heads) {
    if (meeting.speakers.has(id)) continue;
    heads.delete(id);
    head.row.remove();
  }
  for (const speaker of meeting.speakers.values()) {
    if (!heads.has(speaker.id)) heads.set(speaker.id, makeHead(speaker, onName, onSolo));
    const { row, input, solo } = heads.get(speaker.id);
    const inPlace = $("heads").children[speaker.lane];
    if (inPlace !== row) $("heads").insertBefore(row, inPlace ?? null);
    row.classList.toggle("speaking", speaker.speaking);
    input.defaultValue = speaker.name?.replace(/[\r\n]+/g, " ") ?? "";
    if (document.activeElement !== input) input.value = input.defaultValue;
    solo.ariaPressed = speaker.id === soloist;
    solo.ariaLabel = `Play only ${speaker.label}`;
  }
}

function makeHead({ id, colour }, onName, onSolo) {
  const input = element("input", {
    placeholder: onName ? `${id} · name…` : id, ariaLabel: `Name of ${id}`, title: onName ? `Type a name for ${id}` : id, readOnly: !onName, spellcheck: false,
    onchange: () => onName(id, input.value),
    onkeydown: ({ key, isComposing }) => {
      if (isComposing) return;
      if (key === "Escape") input.value = input.defaultValue;
      if (key === "Escape" || key === "Enter") $("lanes").focus();
    },
  });
  const solo = element("button", { className: "needs-audio", onclick: () => onSolo(id) }, "▶ only");
  const row = element("div", { className: "head", "--colour": colour }, element("span", { className: "dot" }), input, solo);
  return { row, input, solo };
}

function showStatistics(meeting, from, to) {
  const statistics = meeting.statistics(from, to);
  const speakers = [...meeting.speakers.values()].map((speaker) => ({ ...speaker, ...statistics.get(speaker.id) }));
  showTalkTimes(speakers);
  showMatrix("follows", speakers);
  showMatrix("interrupts", speakers);
}

function showTalkTimes(speakers) {
  const sum = (values) => [...values].reduce((total, value) => total + value, 0);
  const seconds = speakers.map((speaker) => speaker.seconds);
  const [total, most] = [sum(seconds) || 1, Math.max(...seconds) || 1];
  const bar = (speaker) => element("div", { className: "bar", "--colour": speaker.colour, "--share": speaker.seconds / most });
  const columns = [
    ["", bar],
    ["Time", (speaker) => clock(speaker.seconds)],
    ["Share", (speaker) => `${Math.round((100 * speaker.seconds) / total)} %`],
    ["Turns", (speaker) => speaker.turns],
    ["Longest", (speaker) => clock(speaker.longest)],
    ["Interjects", (speaker) => speaker.interjections],
    ["Interrupts", (speaker) => sum(speaker.interrupts.values())],
    ["Is interrupted", ({ id }) => sum(speakers.map((other) => other.interrupts.get(id) ?? 0))],
  ];
  if (speakers.some(({ bearing }) => bearing !== null)) {
    columns.push(["Bearing", ({ bearing }) => (bearing === null ? "" : `${Math.round(bearing)}°`)]);
  }
  $("talk-times").replaceChildren(
    element("tr", {}, ...["Speaker", ...columns.map(([title]) => title)].map((title) => element("th", { scope: "col" }, title))),
    ...speakers.toSorted((a, b) => b.seconds - a.seconds).map((speaker) =>
      element("tr", {}, heading("row", speaker), ...columns.map(([, value]) => element("td", {}, value(speaker))))),
  );
}

/** `relation` is "follows" or "interrupts": the table's id, the counts' key and the verb. */
function showMatrix(relation, speakers) {
  const most = Math.max(1, ...speakers.map((speaker) => Math.max(0, ...speaker[relation].values())));
  const cell = (row, column) => {
    const count = row[relation].get(column.id) ?? 0;
    const title = `${row.label} ${relation} ${column.label}: ${count}`;
    return element("td", { title, "--colour": row.colour, "--heat": `${(65 * count) / most}%` }, row === column ? "" : count || "·");
  };
  $(relation).style.setProperty("--speakers", speakers.length);
  $(relation).replaceChildren(
    element("tr", {}, element("th", {}), ...speakers.map((speaker) => heading("col", speaker))),
    ...speakers.map((row) => element("tr", {}, heading("row", row), ...speakers.map((column) => cell(row, column)))),
  );
}
