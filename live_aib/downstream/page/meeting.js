// What the page knows of the meeting. The scripts of this folder are joined into one module by document.py.

const PALETTE = ["#4c7df0", "#f08c2e", "#22a884", "#e0558f", "#9a6be0", "#d4b017", "#27aed1", "#dd5147", "#7cb342", "#a67c5b", "#7d8aa5", "#c85fd0"];
const INTERRUPTION_SECONDS = 0.5; // less overlap than this is ordinary turn-taking

/** The index of the first item that passes `test`, in a list where all later ones pass too. */
function firstWhere(items, test) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

class Meeting {
  about = { duration: 0, gaps: [] };
  speakers = new Map(); // by id, in order of appearance; each with its own turns
  turns = []; // in order of start
  byId = new Map();
  #colours = new Map(); // a colour stays with its speaker when another is merged away

  /** Take in one message of updates.py. */
  update({ about, complete, turns, retracted }) {
    this.about = about;
    if (complete) this.byId.clear();
    for (const id of retracted) this.byId.delete(id);
    for (const [id, speaker, start, end] of turns) {
      const before = this.byId.get(id);
      const corrected = before && before.speaker !== speaker ? performance.now() : before?.corrected;
      this.byId.set(id, { id, speaker, start, end, corrected });
    }
    this.speakers = new Map(about.speakers.map((speaker, lane) => [
      speaker.id, { ...speaker, lane, colour: this.#colourOf(speaker.id), turns: [] },
    ]));
    this.turns = [...this.byId.values()].filter((turn) => this.speakers.has(turn.speaker));
    this.turns.sort((a, b) => a.start - b.start || a.id - b.id);
    for (const turn of this.turns) this.speakers.get(turn.speaker).turns.push(turn);
  }

  #colourOf(id) {
    if (!this.#colours.has(id)) this.#colours.set(id, PALETTE[this.#colours.size % PALETTE.length]);
    return this.#colours.get(id);
  }

  /** Each speaker's talk between two times, and how often they took the floor from each other speaker. */
  statistics(from, to) {
    const rows = new Map([...this.speakers.keys()].map((id) => [
      id, { seconds: 0, turns: 0, longest: 0, interjections: 0, follows: new Map(), interrupts: new Map() },
    ]));
    const count = (counts, id) => counts.set(id, (counts.get(id) ?? 0) + 1);
    let floor = null; // the turn that lasts longest of those begun so far
    for (const turn of this.turns) {
      if (turn.start >= to) break;
      const row = rows.get(turn.speaker);
      const seconds = Math.min(turn.end, to) - Math.max(turn.start, from);
      if (seconds > 0) {
        row.seconds += seconds;
        row.turns += 1;
        row.longest = Math.max(row.longest, seconds);
      }
      if (floor && turn.end <= floor.end) {
        if (turn.start >= from) row.interjections += 1;
        continue;
      }
      if (floor && floor.speaker !== turn.speaker && turn.start >= from) {
        count(row.follows, floor.speaker);
        if (floor.end - turn.start >= INTERRUPTION_SECONDS) count(row.interrupts, floor.speaker);
      }
      floor = turn;
    }
    return rows;
  }
}

/** One speaker's turn that is nearest to a time, if they have any. */
function nearestTurn(turns, time) {
  const index = firstWhere(turns, (turn) => turn.end >= time);
  const [before, after] = [turns[index - 1], turns[index]];
  return !after || (before && time - before.end < after.start - time) ? before : after;
}

/** Seconds as 1:02:03, or as 2:03 within the first hour. */
function clock(seconds, decimals = 0) {
  const rounded = Number(seconds.toFixed(decimals));
  const [hours, minutes] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60];
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}
