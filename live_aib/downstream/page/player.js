// Sound: short clips from the server, queued back to back.

const CLIP_SECONDS = 10;
const KEPT_PAUSE_SECONDS = 2; // longer pauses are skipped
const MARGIN_SECONDS = 0.1; // so that first and last syllables are whole

/** The next clip of speech from `time` on, as [start, end], among `turns` in order of start; null after the last. */
function nextClip(turns, time, keptPause) {
  let clip = null;
  for (const turn of turns) {
    if (turn.end <= time) continue;
    clip ??= [turn.start - time > keptPause ? turn.start - MARGIN_SECONDS : time, turn.end];
    if (turn.start - clip[1] > keptPause || clip[1] - clip[0] >= CLIP_SECONDS) break;
    clip[1] = Math.max(clip[1], turn.end);
  }
  return clip && [Math.max(time, clip[0]), Math.min(clip[1] + MARGIN_SECONDS, clip[0] + CLIP_SECONDS)];
}

class Player {
  soloist = null; // the speaker who alone is played
  #context = null;
  #run = null; // the present playback; replaced or dropped to stop it
  #rest = null; // where playback stopped
  #peak = 1e-4; // arrays are often very quiet: the loudest sample so far sets the gain

  constructor(onChange, onProblem) {
    Object.assign(this, { onChange, onProblem });
  }

  get playing() {
    return this.#run !== null;
  }

  /** The second of the meeting that is heard now, or was heard last. */
  get position() {
    const now = this.#context?.currentTime;
    const clip = this.#run?.queue.findLast(({ when }) => when <= now);
    return clip ? clip.start + Math.min(now - clip.when, clip.source.buffer.duration) : this.#rest;
  }

  stop(position = this.position) {
    this.#rest = position;
    for (const { source } of this.#run?.queue ?? []) source.stop();
    this.#run = this.soloist = null;
    this.onChange();
  }

  /** Play the speech in `turns()` from `time` on. They are asked for anew for each clip, as a running meeting grows. */
  async play(turns, time, soloist = null) {
    this.stop(time);
    this.#context ??= new AudioContext();
    const run = (this.#run = { queue: [] });
    this.soloist = soloist;
    try {
      let clip;
      while ((clip = nextClip(turns(), time, soloist ? 2 * MARGIN_SECONDS : KEPT_PAUSE_SECONDS))) {
        const response = await ask(`audio?start=${clip[0]}&end=${clip[1]}`);
        const buffer = await this.#context.decodeAudioData(await response.arrayBuffer());
        if (run !== this.#run) return;
        this.#enqueue(run.queue, buffer, clip[0]);
        await run.queue.at(-2)?.ended; // stay one clip ahead of what is heard
        if (run !== this.#run) return;
        time = clip[1];
      }
    } catch (error) {
      if (run === this.#run) this.onProblem(error.message);
    }
    await run.queue.at(-1)?.ended;
    if (run === this.#run) this.stop();
  }

  #enqueue(queue, buffer, start) {
    const context = this.#context;
    for (const sample of buffer.getChannelData(0)) this.#peak = Math.max(this.#peak, Math.abs(sample));
    const source = new AudioBufferSourceNode(context, { buffer });
    source.connect(new GainNode(context, { gain: 0.8 / this.#peak })).connect(context.destination);
    const last = queue.at(-1);
    const when = Math.max(context.currentTime, last ? last.when + last.source.buffer.duration : 0);
    source.start(when);
    queue.splice(0, queue.length - 1);
    queue.push({ source, start, when, ended: new Promise((resolve) => (source.onended = resolve)) });
  }
}

/** Fetch from the server, and throw its one-line answer if it refuses. */
async function ask(url, options) {
  const response = await fetch(url, options);
  if (!response.ok) throw new Error(await response.text());
  return response;
}
