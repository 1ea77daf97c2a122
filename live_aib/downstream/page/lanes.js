// The canvases: a lane for each speaker, and an overview of the whole meeting.

const TICK_SECONDS = [0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400];
const CORRECTION_MS = 2000; // how long a turn that changed speaker stays outlined
const NARROW_PIXELS = 2; // narrower turns are drawn as a shade of their pixel column
const OVERVIEW_BAR_PIXELS = 5;
const theme = getComputedStyle(document.documentElement);
const css = (name) => theme.getPropertyValue(name);
const [RULER, LANE] = [parseFloat(css("--ruler")), parseFloat(css("--lane"))];

/** A cleared drawing context that counts in CSS pixels, with its size. */
function surface(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  return { pen, width, height };
}

/** Add the part of each pixel column that lies between `left` and `right`. */
function cover(columns, left, right) {
  for (let column = Math.max(0, Math.floor(left)); column < Math.min(right, columns.length); column++) {
    columns[column] += Math.min(right, column + 1) - Math.max(left, column);
  }
}

function drawLanes(canvas, meeting, { from, span }, selected, playhead) {
  const { pen, width, height } = surface(canvas);
  const x = (time) => ((time - from) / span) * width;

  pen.fillStyle = css("--stripe");
  for (let lane = 0; lane < meeting.speakers.size; lane += 2) pen.fillRect(0, RULER + lane * LANE, width, LANE);

  const step = TICK_SECONDS.find((seconds) => (seconds / span) * width >= 80) ?? span / 4;
  for (let tick = Math.ceil(from / step); tick * step < from + span; tick++) {
    const left = Math.round(x(tick * step));
    pen.fillStyle = css("--line");
    pen.fillRect(left, 6, 1, height);
    pen.fillStyle = css("--quiet");
    if (left < width - 50) pen.fillText(clock(tick * step, step < 1 ? 1 : 0), left + 5, 18);
  }

  pen.fillStyle = css("--alarm");
  for (const gap of meeting.about.gaps) {
    const [left, right] = [Math.max(0, x(gap.start)), Math.min(width, x(gap.end))];
    if (right < left) continue;
    pen.globalAlpha = 0.14;
    pen.fillRect(left, RULER, Math.max(1, right - left), height);
    pen.globalAlpha = 1;
    if (right - left > 110) pen.fillText(`no audio: ${gap.reason}`, left + 6, RULER + 24, right - left - 12);
  }

  let fading = false;
  for (const speaker of meeting.speakers.values()) {
    fading = drawLane(pen, speaker, x, width, selected) || fading;
  }

  if (playhead !== null) {
    pen.fillStyle = css("--ink");
    pen.fillRect(x(playhead) - 1, RULER - 6, 2, height);
  }
  return fading;
}

/** Draw one speaker's turns, and tell whether a correction is still fading. */
function drawLane(pen, { turns, lane, colour }, x, width, selected) {
  const [top, tall] = [RULER + lane * LANE + 8, LANE - 16];
  const columns = new Float32Array(width);
  const now = performance.now();
  const outlined = [];
  const box = (turn, margin) => {
    const [left, right] = [Math.max(x(turn.start), -10), Math.min(x(turn.end), width + 10)];
    pen.beginPath();
    pen.roundRect(left - margin, top - margin, right - left + 2 * margin, tall + 2 * margin, 3 + margin);
  };
  pen.fillStyle = colour;
  for (let index = firstWhere(turns, (turn) => x(turn.end) > 0); index < turns.length; index++) {
    const turn = turns[index];
    const [left, right] = [x(turn.start), x(turn.end)];
    if (left > width) break;
    if (right - left < NARROW_PIXELS) {
      cover(columns, left, right);
    } else {
      box(turn, 0);
      pen.fill();
    }
    if (turn === selected || now - turn.corrected < CORRECTION_MS) outlined.push(turn);
  }
  columns.forEach((share, column) => {
    if (!share) return;
    pen.globalAlpha = Math.min(1, 0.1 + share);
    pen.fillRect(column, top, 1, tall);
  });
  pen.lineWidth = 2;
  pen.strokeStyle = css("--ink");
  for (const turn of outlined) {
    pen.globalAlpha = turn === selected ? 1 : 1 - (now - turn.corrected) / CORRECTION_MS;
    box(turn, 2);
    pen.stroke();
  }
  pen.globalAlpha = 1;
  return outlined.some((turn) => turn !== selected);
}

/** Stack the speakers' shares of each bar's stretch of the first `seconds`. */
function drawOverview(canvas, meeting, seconds) {
  const { pen, width, height } = surface(canvas);
  const bars = Math.ceil(width / OVERVIEW_BAR_PIXELS);
  const filled = new Float32Array(bars);
  for (const { turns, colour } of meeting.speakers.values()) {
    const columns = new Float32Array(bars);
    for (const turn of turns) cover(columns, (turn.start / seconds) * bars, (turn.end / seconds) * bars);
    pen.fillStyle = colour;
    columns.forEach((share, column) => {
      const part = share * height * 0.6; // leaves room for overlap
      filled[column] += part;
      if (part) pen.fillRect(Math.round((column * width) / bars), height - filled[column], OVERVIEW_BAR_PIXELS - 1, part);
    });
  }
}
